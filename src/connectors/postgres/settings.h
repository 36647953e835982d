#pragma once

#include <string>

namespace tailrace::postgres {

struct Settings {
  std::string dsn;
  std::string publication;
  std::string slot;
  bool snapshots = true;
  std::string topic_prefix;
};

}  // namespace tailrace::postgres
