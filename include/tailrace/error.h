#pragma once

#include <stdexcept>

namespace tailrace {

// Something that the user can put right. The text names the place and the cause, and holds no
// value from the feed and no secret.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Mistakes known before any input is read, one a line.
class ConfigError : public Error {
 public:
  using Error::Error;
};

}  // namespace tailrace
