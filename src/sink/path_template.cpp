#include "sink/path_template.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <xxhash.h>

#include "base/file.h"

namespace tailrace {
namespace {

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

}  // namespace

PathTemplate::PathTemplate(std::string_view text, std::filesystem::path folder)
    : folder_(text == "-" ? std::filesystem::path() : std::move(folder)), name_(text) {}

bool PathTemplate::CanGive(const std::filesystem::path& path) const {
  // A message of no table has one value for every name, so a wildcard can stand for them all.
  constexpr std::string_view kAny = "\x01";
  const std::string own = name_.Expand({}, kNoShard, {Escape, kAny}).name;
  std::string pattern = RE2::QuoteMeta(NormalPath(folder_ / own).string());
  RE2::GlobalReplace(&pattern, R"(\\\x01)", "[^/]+");
  return own != "-" && RE2::FullMatch(NormalPath(path).string(), RE2(pattern, RE2::Latin1));
}

PathTemplate::Expansion PathTemplate::Expand(const Destination& destination, uint32_t shard) const {
  auto [path, values] = name_.Expand(destination, shard, {Escape, "@markers"});
  return {folder_ / path, std::move(values)};
}

}  // namespace tailrace
