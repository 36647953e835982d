#include "state/memo.h"

#include <zlib.h>

#include "base/base64.h"
#include "base/fail.h"
#include "service/position.h"

namespace tailrace {
namespace {

constexpr std::string_view kPrefix = "tailrace-1:";
// Deflate's best, so that any memo fits.
constexpr size_t kLargestRatio = 1032;

}  // namespace

std::string PackMemo(std::string_view json) {
  Arena arena;
  uLongf size = ::compressBound(json.size());
  char* packed = arena.Allocate(size).data();
  if (::compress(reinterpret_cast<Bytef*>(packed), &size,
                 reinterpret_cast<const Bytef*>(json.data()), json.size()) != Z_OK) {
    throw std::bad_alloc();
  }
  return std::string(kPrefix).append(EncodeBase64({packed, size}, arena));
}

std::optional<std::string> UnpackMemo(std::string_view memo) {
  if (!memo.starts_with(Position::kMemoPrefix)) return std::nullopt;
  if (!memo.starts_with(kPrefix)) Fail("a later release wrote it");
  Arena arena;
  const std::string_view packed = DecodeBase64(memo.substr(kPrefix.size()), arena).value_or("");
  uLongf size = packed.size() * kLargestRatio;
  char* json = arena.Allocate(size).data();
  if (::uncompress(reinterpret_cast<Bytef*>(json), &size,
                   reinterpret_cast<const Bytef*>(packed.data()), packed.size()) != Z_OK) {
    Fail("it is damaged");
  }
  return std::string(json, size);
}

}  // namespace tailrace
