#include "connectors/http/body.h"

#include <simdjson.h>

#include <algorithm>

#include "base/fail.h"
#include "json/node.h"
#include "kernels/json.h"

namespace tailrace::http {
namespace {

// A value that was on one line keeps its bytes.
void AppendLine(std::string_view value, std::string& lines) {
  const size_t start = lines.size();
  lines += value;
  size_t size = value.size();
  if (value.find('\t') != std::string_view::npos &&
      simdjson::minify(value.data(), value.size(), &lines[start], size) != simdjson::SUCCESS) {
    Fail("cannot put a value on one line");
  }
  lines.resize(start + size);
  lines += '\n';
}

}  // namespace

std::string SplitIntoLines(Buffer body) {
  // The scanner ends at a line feed. JSON allows a tab in exactly the same places.
  char* const end = body.Reserve(1);
  std::replace(end - body.size(), end, '\n', '\t');
  body.Append("\n");
  json::Node value;
  try {
    value = json::ParseLine(body.view().substr(body.view().starts_with("\ufeff") ? 3 : 0));
  } catch (const json::Unfinished&) {
    Fail("invalid JSON: the body ends in the middle of a value");
  }

  std::string lines;
  lines.reserve(body.size());
  if (!value.is_array()) {
    AppendLine(value.raw, lines);
    return lines;
  }
  // Not json::Children, whose list could be many times the size of the body.
  for (const char* at = kernels::SkipBlanks(value.begin() + 1); *at != ']';) {
    const char* const after = kernels::ScanJson(at).end;
    AppendLine({at, after}, lines);
    at = kernels::SkipBlanks(after);
    if (*at == ',') at = kernels::SkipBlanks(at + 1);
  }
  return lines;
}

}  // namespace tailrace::http
