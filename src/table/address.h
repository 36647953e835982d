#pragma once

#include <filesystem>
#include <string>

#include "config/options.h"

namespace tailrace::table {

// Which database: a SQLite file or a PostgreSQL server.
struct Address {
  void Declare(config::Options& options);
  void Validate(const config::Options& options) const;

  std::filesystem::path path;
  std::string dsn;
};

}  // namespace tailrace::table
