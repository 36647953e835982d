#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace tailrace::config {

// The environment with a .env file laid over it, as python-dotenv reads one for the Singer SDK.
// The process's own environment stays as it is.
class Dotenv {
 public:
  // The file need not exist. A line that sets nothing is passed over.
  explicit Dotenv(const std::filesystem::path& file);

  [[nodiscard]] std::optional<std::string> Find(const std::string& name) const;

 private:
  // Replaces each ${NAME} and ${NAME:-DEFAULT}.
  [[nodiscard]] std::string Expand(const std::string& value) const;

  std::map<std::string, std::string> variables_;
};

}  // namespace tailrace::config
