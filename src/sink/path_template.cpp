#include "sink/path_template.h"

#include <fmt/core.h>
#include <xxhash.h>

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

PathTemplate::Expansion PathTemplate::Expand(const Destination& destination, uint32_t shard) const {
  auto [path, values] = name_.Expand(destination, shard, {Escape, "@markers"});
  return {folder_ / path, std::move(values)};
}

}  // namespace tailrace
