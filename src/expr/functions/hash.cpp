// OpenSSL's low-level interface loads no provider and allocates nothing, which for a short text
// would cost more than the hash.
#define OPENSSL_SUPPRESS_DEPRECATED

#include <openssl/md5.h>
#include <openssl/sha.h>

#include <array>

#include "base/byte_texts.h"
#include "base/fail.h"
#include "expr/functions/characters.h"
#include "expr/functions/table.h"

namespace tailrace::expr {
namespace {

std::string_view InputOf(Value value, std::string_view hash, Context& context) {
  const bool is_bytes = value.is(Value::Kind::kBytes);
  const std::string_view input = is_bytes ? value.chars() : TextOf(value, hash);
  context.SpendOnBytes(input.size());
  if (!is_bytes && !IsWellFormed(input)) {
    Fail("{} has a string with half a surrogate pair, which has no UTF-8", hash);
  }
  return input;
}

Value HexOf(std::span<const uint8_t> digest, Context& context) {
  context.Reserve(2 * digest.size());
  return Value::Text(
      EncodeHex({reinterpret_cast<const char*>(digest.data()), digest.size()}, context.arena()));
}

Value Md5(Arguments arguments, Context& context) {
  const std::string_view input = InputOf(arguments[0], "md5", context);
  std::array<uint8_t, MD5_DIGEST_LENGTH> digest{};
  MD5_CTX state;
  MD5_Init(&state);
  MD5_Update(&state, input.data(), input.size());
  MD5_Final(digest.data(), &state);
  return HexOf(digest, context);
}

Value Sha256(Arguments arguments, Context& context) {
  const std::string_view input = InputOf(arguments[0], "sha256", context);
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256_CTX state;
  SHA256_Init(&state);
  SHA256_Update(&state, input.data(), input.size());
  SHA256_Final(digest.data(), &state);
  return HexOf(digest, context);
}

constexpr auto kFunctions = std::to_array<Function>({
    {.python = "md5(value)",
     .scel = "md5(value)",
     .result = kTextKind,
     .call = Md5,
     .help = "The MD5 of bytes or of a string's UTF-8, as 32 lower-case hex digits."},
    {.python = "sha256(value)",
     .result = kTextKind,
     .call = Sha256,
     .help = "The SHA-256 of bytes or of a string's UTF-8, as 64 lower-case hex digits."},
});

}  // namespace

constinit const FunctionGroup kHashFunctions = {"Hashes", kFunctions};

}  // namespace tailrace::expr
