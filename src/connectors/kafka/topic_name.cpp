#include "connectors/kafka/topic_name.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>

#include "base/bytes.h"
#include "json/strings.h"

namespace tailrace::kafka {
namespace {

constexpr size_t kLongest = 249;
constexpr std::string_view kMarkers = "_markers";

bool IsLegal(char c) {
  return IsDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '.' || c == '_' ||
         c == '-';
}

bool IsLegalAtAnyLength(std::string_view name) {
  return !name.empty() && name != "." && name != ".." && std::ranges::all_of(name, IsLegal);
}

// Like percent-encoding, with a hyphen. Legal names stay as they are.
std::string Escape(std::string_view value) {
  if (IsLegalAtAnyLength(value)) return std::string(value);
  if (value.empty()) return "-";
  // Brokers take `.` and `_` for the same, and a subtable's values may differ in no more than that.
  bool escapes_dots = value.find_first_not_of('.') == std::string_view::npos;
  std::string escaped;
  for (const char c : value) {
    if (IsLegal(c) && c != '-' && (c != '.' || !escapes_dots)) {
      escaped += c;
    } else {
      escaped += fmt::format("-{:02X}", static_cast<unsigned char>(c));
      escapes_dots |= !IsLegal(c);
    }
  }
  return escaped;
}

std::string Shorten(std::string name) {
  if (name.size() <= kLongest) return name;
  const std::string hash = fmt::format("-{:016x}", XXH3_64bits(name.data(), name.size()));
  name.resize(kLongest - hash.size());
  return name + hash;
}

}  // namespace

bool IsTopicName(std::string_view name) {
  return name.size() <= kLongest && IsLegalAtAnyLength(name);
}

TopicName NameTopic(const NameTemplate& topic, const Destination& destination, uint32_t shard) {
  if (destination.topic_is_set && !topic.Has(NameTemplate::Name::kTopic)) {
    // Whoever gives a legal name means that topic, whatever else is written there.
    const bool is_legal = IsTopicName(destination.topic);
    return {Shorten(Escape(destination.topic)), is_legal ? "" : destination.topic, false};
  }
  // Quoting loses nothing, and never writes a control character.
  constexpr std::string_view kStandIn = "\x01";
  std::string values = topic.Expand(destination, shard, {json::Quote, kStandIn}).values;
  const bool for_markers = values.find(kStandIn) != std::string::npos;
  return {Shorten(topic.Expand(destination, shard, {Escape, kMarkers}).name), std::move(values),
          for_markers};
}

}  // namespace tailrace::kafka
