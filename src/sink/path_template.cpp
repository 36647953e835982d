#include "sink/path_template.h"

#include <re2/re2.h>
#include <xxhash.h>

#include <algorithm>

#include "base/fail.h"

namespace tailrace {
namespace {

using Name = PathTemplate::Name;

constexpr std::string_view kMarkers = "@markers";

// Percent-encoding, so that different names stay different.
std::string Escape(std::string_view name) {
  // File systems allow 255 bytes, and the template's own text needs some.
  constexpr size_t kLongest = 180;
  constexpr size_t kKept = kLongest - 40;
  std::string escaped;
  for (const char c : name) {
    const bool unsafe = c == '/' || c == '\\' || c == '%' || c == '\x7f' ||
                        static_cast<unsigned char>(c) < ' ' ||
                        (escaped.empty() && (c == '.' || c == '@' || c == '-'));
    escaped += unsafe ? fmt::format("%{:02X}", static_cast<unsigned char>(c)) : std::string(1, c);
  }
  if (escaped.empty()) return "%";
  if (escaped.size() <= kLongest) return escaped;
  size_t kept = kKept;
  while (kept > 0 && (escaped[kept] & 0xc0) == 0x80) --kept;
  const XXH128_hash_t hash = XXH3_128bits(name.data(), name.size());
  return fmt::format("{}%~{:016x}{:016x}", escaped.substr(0, kept), hash.high64, hash.low64);
}

std::string ValueOf(Name name, const Destination& destination, uint32_t shard) {
  if (name == Name::kNone) return {};
  if (name == Name::kTopic && !destination.topic.empty()) return Escape(destination.topic);
  if (!destination.of_table) return std::string(kMarkers);
  if (name == Name::kTable) return Escape(destination.table);
  if (name == Name::kShard) return std::to_string(shard == kNoShard ? 0 : shard);
  Fail("the sink's path holds {{topic}}, but a record has none");
}

}  // namespace

PathTemplate::PathTemplate(std::string_view text, std::filesystem::path folder)
    : folder_(text == "-" ? std::filesystem::path() : std::move(folder)) {
  parts_.clear();
  static const RE2 kNextName(R"((?s)(.*?)\{(\w+)\})");
  re2::StringPiece rest(text.data(), text.size());
  for (std::string before, name; RE2::Consume(&rest, kNextName, &before, &name);) {
    if (name != "table" && name != "shard" && name != "topic") {
      Fail("a path may hold {{table}}, {{shard}} and {{topic}}, but not {{{}}}", name);
    }
    const Name known = name == "shard" ? Name::kShard : Name::kTopic;
    parts_.push_back({before, name == "table" ? Name::kTable : known});
  }
  parts_.push_back({std::string(rest.data(), rest.size()), Name::kNone});
}

bool PathTemplate::Has(Name name) const {
  return std::ranges::find(parts_, name, &Part::then) != parts_.end();
}

PathTemplate::Expansion PathTemplate::Expand(const Destination& destination, uint32_t shard) const {
  std::string path;
  std::string values;
  for (const Part& part : parts_) {
    const std::string value = ValueOf(part.then, destination, shard);
    path += part.text + value;
    values += value + '/';
  }
  return {folder_ / path, values};
}

}  // namespace tailrace
