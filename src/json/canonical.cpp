#include "json/canonical.h"

#include <simdjson.h>

#include <algorithm>
#include <new>
#include <string>
#include <vector>

#include "json/node.h"
#include "json/strings.h"
#include "kernels/json.h"
#include "kernels/padding.h"

namespace tailrace::json {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(kernels::kPadding >= simdjson::SIMDJSON_PADDING);

// Scalars are read from their bytes: simdjson refuses big numbers and half surrogate pairs.
Node ScalarAt(const char* at) { return {{at, kernels::ScanJson(at).end}}; }

void AppendString(std::string_view text, std::string& out) {
  out += '"';
  AppendEscaped(text, out, Escaping::kCanonical);
  out += '"';
}

void AppendScalar(const Node& scalar, std::string& out) {
  if (scalar.is_string()) {
    AppendString(scalar.Text(), out);
  } else {
    out += scalar.raw;
  }
}

void Close(char closer, std::string& out) {
  if (out.back() == ',') out.pop_back();
  out += closer;
}

void AppendValue(ondemand::value value, std::string& out);

void AppendObject(ondemand::object object, std::string& out) {
  struct Member {
    std::string name;
    size_t begin;
    size_t size;
  };
  std::vector<Member> members;
  out += '{';
  const size_t first = out.size();
  for (ondemand::field field : object) {
    std::string name = ScalarAt(field.key().raw() - 1).Text();
    const size_t begin = out.size();
    AppendString(name, out);
    out += ':';
    AppendValue(field.value(), out);
    out += ',';
    members.push_back({std::move(name), begin - first, out.size() - begin});
  }
  if (!std::ranges::is_sorted(members, {}, &Member::name)) {
    std::ranges::stable_sort(members, {}, &Member::name);
    const std::string unsorted = out.substr(first);
    out.resize(first);
    for (const Member& member : members) out.append(unsorted, member.begin, member.size);
  }
  Close('}', out);
}

void AppendValue(ondemand::value value, std::string& out) {
  const ondemand::json_type type = value.type();
  if (type == ondemand::json_type::object) {
    AppendObject(value.get_object(), out);
  } else if (type == ondemand::json_type::array) {
    out += '[';
    for (const ondemand::value element : value.get_array()) {
      AppendValue(element, out);
      out += ',';
    }
    Close(']', out);
  } else {
    AppendScalar(ScalarAt(value.raw_json_token().data()), out);
  }
}

// A debug build checks the depth, and counts the document and the innermost value too.
ondemand::parser MakeParser() {
  ondemand::parser parser;
  if (parser.allocate(0, kernels::kMaxJsonDepth + 2) != simdjson::SUCCESS) throw std::bad_alloc();
  return parser;
}

}  // namespace

std::string_view Canonical(std::string_view value, Arena& arena) {
  static thread_local ondemand::parser parser = MakeParser();
  static thread_local std::string out;
  out.clear();
  if (value.front() == '{' || value.front() == '[') {
    ondemand::document document =
        parser.iterate(value.data(), value.size(), value.size() + kernels::kPadding);
    AppendValue(document.get_value(), out);
  } else {
    AppendScalar({value}, out);
  }
  return arena.Copy(out);
}

}  // namespace tailrace::json
