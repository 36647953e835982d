// Only OpenSSL's low-level interface can save and restore a state. It also loads no provider, which
// would slow start-up.
#define OPENSSL_SUPPRESS_DEPRECATED

#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "kernels/hmac.h"
#include "kernels/hmac_engines.h"
#include "kernels/sha256.h"

namespace tailrace::kernels {
namespace {

using State = std::array<uint32_t, 8>;
using Digest = std::array<uint8_t, sha256::kDigestSize>;
using KeyBlock = std::array<uint8_t, kHashBlockSize>;

SHA256_CTX Start() {
  SHA256_CTX context;
  SHA256_Init(&context);
  return context;
}

SHA256_CTX ResumeAfterPad(const State& state) {
  SHA256_CTX context = Start();
  std::ranges::copy(state, context.h);
  context.Nl = kHashBlockSize * 8;
  return context;
}

Digest Finish(SHA256_CTX context, const void* bytes, size_t size) {
  Digest digest;
  SHA256_Update(&context, bytes, size);
  SHA256_Final(digest.data(), &context);
  return digest;
}

State StateAfterPad(KeyBlock block, uint8_t pad) {
  for (uint8_t& byte : block) byte ^= pad;
  SHA256_CTX context = Start();
  SHA256_Update(&context, block.data(), block.size());
  OPENSSL_cleanse(block.data(), block.size());
  return std::to_array(context.h);
}

}  // namespace

HmacKey MakeHmacKey(std::string_view secret) {
  KeyBlock block{};
  if (secret.size() > block.size()) {
    std::ranges::copy(Finish(Start(), secret.data(), secret.size()), block.begin());
  } else {
    std::ranges::copy(secret, block.begin());
  }
  const HmacKey key = {.inner = StateAfterPad(block, 0x36), .outer = StateAfterPad(block, 0x5c)};
  OPENSSL_cleanse(block.data(), block.size());
  return key;
}

void HmacWithOpenSsl(const HmacKey& key, std::span<const HmacJob> jobs) {
  const SHA256_CTX inner_start = ResumeAfterPad(key.inner);
  const SHA256_CTX outer_start = ResumeAfterPad(key.outer);
  for (const HmacJob& job : jobs) {
    const Digest inner = Finish(inner_start, job.text.data(), job.text.size());
    WriteHex(Finish(outer_start, inner.data(), inner.size()), job.hex);
  }
}

}  // namespace tailrace::kernels
