// OpenSSL's low-level interface loads no provider, which would slow start-up, and allocates
// nothing.
#define OPENSSL_SUPPRESS_DEPRECATED

#include "kernels/digest.h"

#include <openssl/md5.h>
#include <openssl/sha.h>

#include <array>

#include "kernels/hash_blocks.h"
#include "kernels/md5.h"

namespace tailrace::kernels {
namespace {

template <class Context, size_t kHexSize, auto kInit, auto kUpdate, auto kFinal>
void HashEach(std::span<const HashJob> jobs) {
  for (const HashJob& job : jobs) {
    Context context;
    std::array<uint8_t, kHexSize / 2> digest;
    kInit(&context);
    kUpdate(&context, job.text.data(), job.text.size());
    kFinal(digest.data(), &context);
    WriteHex(digest, job.hex);
  }
}

}  // namespace

void Md5WithOpenSsl(std::span<const HashJob> jobs) {
  HashEach<MD5_CTX, kMd5HexSize, MD5_Init, MD5_Update, MD5_Final>(jobs);
}

void Md5Hex(std::span<const HashJob> jobs) {
  // Each of MD5's steps waits for the last, so a whole vector takes about as long as three jobs.
  constexpr size_t kMinGroup = 3;
  if (jobs.size() < kMinGroup) {
    Md5WithOpenSsl(jobs);
  } else {
    HashInGroups(jobs, kMinGroup, Md5InLanes, Md5WithOpenSsl);
  }
}

void Sha256Hex(std::span<const HashJob> jobs) {
  HashEach<SHA256_CTX, kSha256HexSize, SHA256_Init, SHA256_Update, SHA256_Final>(jobs);
}

}  // namespace tailrace::kernels
