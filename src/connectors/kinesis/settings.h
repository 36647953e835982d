#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "config/options.h"
#include "connectors/kinesis/http_client.h"

namespace tailrace::kinesis {

inline constexpr std::string_view kService = "the Kinesis sink";

struct Settings {
  void Declare(config::Options& options);
  void Validate(const config::Options& options) const;

  // With what the file leaves out taken from the environment. Throws if that is not enough.
  [[nodiscard]] Settings Completed() const;
  [[nodiscard]] HttpOptions http() const;

  std::string stream;
  std::string region;
  std::string endpoint;
  std::string sts_endpoint;

  Credentials credentials;
  std::string profile;
  std::filesystem::path credentials_file;

  bool ordered = true;
  uint32_t hash_slots = 0;
  uint32_t max_record_bytes = 1'000'000;
  uint32_t max_requests = 8;
  uint32_t timeout_seconds = 30;
};

// An environment variable, or `otherwise` if it is unset or empty.
[[nodiscard]] std::string Variable(const char* name, std::string otherwise = {});

}  // namespace tailrace::kinesis
