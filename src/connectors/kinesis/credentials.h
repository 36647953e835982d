#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string>

#include "connectors/kinesis/http_client.h"
#include "connectors/kinesis/settings.h"
#include "service/runtime.h"

namespace tailrace::kinesis {

// Finds credentials and keeps them fresh. Any thread may use it.
class CredentialSource {
 public:
  // Chooses where they come from, for good. Throws if there are none.
  CredentialSource(const Settings& settings, const Monitor& monitor);

  // Renews them if it is time. Throws an Outage if there are none for now.
  [[nodiscard]] Credentials Get(const Interrupt& interrupt);

  // The service says that `used` have expired. False if no others can come.
  [[nodiscard]] bool Expire(const Credentials& used);
  // The service has refused `used`. True if others have taken their place.
  [[nodiscard]] bool Replaced(const Credentials& used);

  // Such as "the environment".
  [[nodiscard]] const std::string& origin() const { return origin_; }

 private:
  enum class Kind : uint8_t { kFixed, kWebIdentity, kSharedFile };

  void ChooseSharedFile(bool only_choice);
  void Renew(const Interrupt& interrupt);
  void AssumeRole(const Interrupt& interrupt);
  [[nodiscard]] bool ReadSharedFile();
  void Adopt(Credentials credentials);

  const Settings& settings_;
  const Monitor& monitor_;
  Kind kind_ = Kind::kFixed;
  std::string origin_;
  std::filesystem::path file_;  // The token's, or the shared one.
  std::string profile_;

  std::mutex mutex_;
  Credentials current_;
  Clock::time_point renew_at_ = Clock::time_point::max();
  Clock::time_point expires_at_ = Clock::time_point::max();
};

}  // namespace tailrace::kinesis
