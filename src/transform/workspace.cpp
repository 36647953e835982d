#include "transform/workspace.h"

#include <fmt/core.h>

#include <array>
#include <cstring>

namespace tailrace {
namespace {

// RFC 9562's version 8, which leaves all but six bits to the maker.
void ShapeAsUuid(char* hex) {
  std::array<char, 32> digits{};
  std::memcpy(digits.data(), hex, digits.size());
  digits[12] = '8';
  digits[16] = "89ab"[(digits[16] > '9' ? digits[16] - 'a' + 10 : digits[16] - '0') & 3];
  const char* next = digits.data();
  for (const size_t size : {8, 4, 4, 4, 12}) {
    std::memcpy(hex, next, size);
    hex[size] = '-';
    hex += size + 1;
    next += size;
  }
}

}  // namespace

void HmacPool::Flush() {
  for (Queue& queue : queues_) {
    if (!queue.jobs.empty()) kernels::HmacSha256Hex(*queue.key, queue.jobs);
    queue.jobs.clear();
  }
  auto& [md5, sha256] = digests_;
  if (!md5.empty()) kernels::Md5Hex(md5);
  if (!sha256.empty()) kernels::Sha256Hex(sha256);
  md5.clear();
  sha256.clear();
  for (const auto& [hex, size, as_uuid] : cuts_) {
    if (as_uuid) ShapeAsUuid(hex);
    hex[size] = '"';
  }
  cuts_.clear();
  for (const auto& [hash, to] : copies_) std::memcpy(to, hash.data(), hash.size());
  copies_.clear();
}

void Workspace::FailRow(Route& route, std::string_view column, std::string_view cause) {
  if (route.failure == 0) FailRow(route, fmt::format("column {}: {}", Quoted(column), cause));
}

void Workspace::FailRow(Route& route, std::string cause) {
  if (route.failure != 0) return;
  failures.push_back(std::move(cause));
  route.failure = static_cast<uint32_t>(failures.size());
}

}  // namespace tailrace
