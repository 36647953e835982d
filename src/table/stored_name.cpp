#include "table/stored_name.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>

namespace tailrace::table {

bool IsPlainText(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return false;
  for (size_t at = 0; (at = text.find('\xed', at) + 1) != 0 && at < text.size();) {
    if (static_cast<unsigned char>(text[at]) >= 0xa0) return false;
  }
  return true;
}

std::string DistinctName(std::string_view name, const Database::Traits& traits) {
  const std::string mark = fmt::format("~{:012x}", XXH3_64bits(name.data(), name.size()) >> 16);
  size_t size = std::min(name.size(), traits.longest_name - mark.size());
  while (size > 0 && size < name.size() && (name[size] & 0xc0) == 0x80) --size;
  std::string kept(name.substr(0, size));
  if (!IsPlainText(kept)) std::ranges::replace_if(kept, [](signed char c) { return c <= 0; }, '_');
  return kept + mark;
}

std::string FittingName(std::string_view name, const Database::Traits& traits) {
  const bool fits = !name.empty() && name.size() <= traits.longest_name && IsPlainText(name);
  return fits ? std::string(name) : DistinctName(name, traits);
}

}  // namespace tailrace::table
