// Relaxed JSON: other quotes, and several documents on a line.

#include "json/relaxed.h"

#include <string>
#include <vector>

#include "json/node.h"
#include "json/strings.h"
#include "kernels/json_utf8.h"
#include "tests/fuzz/fuzz.h"

namespace {

using namespace tailrace;

constexpr json::Leniency kBoth{.single_quotes = true, .unicode_prefix = true};

void Requote(std::string_view line, json::Leniency leniency) {
  Arena arena;
  const bool is_json = fuzz::Accepts([&] { std::ignore = json::ParseLine(line); });
  std::string_view mended;
  if (!fuzz::Accepts([&] { mended = json::Requote(line, leniency, arena); })) {
    fuzz::Require(!is_json, "JSON is not refused");
    return;
  }
  fuzz::Require(!is_json || mended.data() == line.data(), "JSON stays as it is");
  fuzz::Require(mended.find('\n') == mended.size() - 1, "the result is one line");
}

void Split(std::string_view line) {
  std::vector<std::string_view> documents;
  if (!json::SplitDocuments(line, documents)) return;
  const char* covered = line.data();
  for (const std::string_view document : documents) {
    fuzz::Require(document.data() >= covered && !document.empty(), "documents follow each other");
    const std::string_view between(covered, document.data());
    fuzz::Require(between.find_first_not_of("[], \t\r") == std::string_view::npos,
                  "only punctuation is left out");
    covered = document.end();
  }
  fuzz::Require(covered < line.end(), "documents are within the line");
}

void RoundTrip(std::string_view text) {
  if (!kernels::IsUtf8(text)) return;
  std::string line = "[u'";
  for (const char c : text) line.append(c == '\'' || c == '\\' ? 1 : 0, '\\').push_back(c);
  Arena arena;
  const fuzz::Padded padded(line, "']\n");
  const json::Node list = json::ParseLine(json::Requote(padded.view(), kBoth, arena));
  fuzz::Require(json::Children(list).at(0).Text() == text, "a string keeps its text");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  for (std::string_view rest = fuzz::TextOf(data, size); !rest.empty();) {
    const fuzz::Padded padded(fuzz::TakeUntil('\n', rest), "\n");
    const std::string_view line = padded.view();
    Requote(line, kBoth);
    Requote(line, {.single_quotes = true});
    Requote(line, {.unicode_prefix = true});
    Split(line);
    RoundTrip(line.substr(0, line.size() - 1));
  }
  return 0;
}
