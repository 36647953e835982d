#include <benchmark/benchmark.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "bench/kernels/suites.h"
#include "kernels/hmac.h"
#include "kernels/hmac_engines.h"
#include "kernels/md5.h"
#include "tests/kernels/reference.h"

namespace tailrace::kernels {
namespace {

constexpr std::string_view kSecret = "a salt of ordinary length";

// One context, keyed once. It gives raw bytes, so the baseline is spared the hex.
class EvpMac {
 public:
  EvpMac() {
    std::string digest = "SHA256";
    const std::array params = {
        OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
        OSSL_PARAM_construct_end()};
    ready_ = context_ != nullptr &&
             EVP_MAC_init(context_.get(), Bytes(kSecret), kSecret.size(), params.data()) == 1;
  }

  bool Hash(const HmacJob& job) {
    size_t size = 0;
    return ready_ && EVP_MAC_init(context_.get(), nullptr, 0, nullptr) == 1 &&
           EVP_MAC_update(context_.get(), Bytes(job.text), job.text.size()) == 1 &&
           EVP_MAC_final(context_.get(), reinterpret_cast<uint8_t*>(job.hex), &size,
                         kHmacHexSize) == 1;
  }

 private:
  std::unique_ptr<EVP_MAC, decltype(&EVP_MAC_free)> mac_{EVP_MAC_fetch(nullptr, "HMAC", nullptr),
                                                         EVP_MAC_free};
  std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)> context_{
      mac_ ? EVP_MAC_CTX_new(mac_.get()) : nullptr, EVP_MAC_CTX_free};
  bool ready_ = false;
};

template <class Run>
void TimeJobs(benchmark::State& state, const Workload& workload, Run run) {
  std::vector<char> hex(workload.batch * kHmacHexSize);
  std::vector<HmacJob> jobs;
  for (const std::string_view text : workload.Texts()) {
    jobs.push_back({.text = text, .hex = &hex[jobs.size() % workload.batch * kHmacHexSize]});
  }
  TimeBatches<HmacJob>(state, jobs, workload.batch, run);
}

void Register(const std::string& prefix, const Workload& workload,
              std::span<const HmacEngine> engines) {
  for (const HmacEngine& engine : engines) {
    Add(prefix + std::string(engine.name), [=](benchmark::State& state) {
      const HmacKey key = MakeHmacKey(kSecret);
      TimeJobs(state, workload, [&](auto jobs) { engine.run(key, jobs); });
    });
  }
  Add(prefix + "evp_mac", [=](benchmark::State& state) {
    EvpMac mac;
    bool hashed = true;
    TimeJobs(state, workload, [&](auto jobs) {
      for (const HmacJob& job : jobs) hashed &= mac.Hash(job);
    });
    if (!hashed) state.SkipWithError("EVP_MAC failed");
  });
}

}  // namespace

void AddHmacSuite() {
  std::vector<HmacEngine> engines = HmacEngines();
  engines.push_back({.name = "kernel", .run = HmacSha256Hex});
  Register("Hmac/", {.batch = 256, .shortest = 8, .longest = 40}, engines);
  const auto kernel = std::span(engines).last(1);
  Register("HmacOneJob/", {.batch = 1, .shortest = 8, .longest = 40}, kernel);
  Register("HmacTwoJobs/", {.batch = 2, .shortest = 8, .longest = 40}, kernel);
  Register("HmacMixed/", {.batch = 256, .shortest = 0, .longest = 400}, kernel);
  Register("HmacLong/", {.batch = 3, .shortest = 1000, .longest = 8000}, kernel);

  constexpr Workload kShort = {.batch = 256, .shortest = 8, .longest = 40};
  for (const auto& [name, hash] : {std::pair{"Md5/kernel", &Md5Hex},
                                   {"Md5/openssl", &Md5WithOpenSsl},
                                   {"Sha256/kernel", &Sha256Hex}}) {
    Add(name, [=, run = hash](benchmark::State& state) { TimeJobs(state, kShort, run); });
  }
}

}  // namespace tailrace::kernels
