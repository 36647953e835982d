#pragma once

#include <sys/socket.h>

#include <string>
#include <string_view>

#include "base/file.h"
#include "config/options.h"

namespace tailrace {

// A numeric address and a port. Names are not looked up, so whether it is loopback is certain.
class ListenAddress {
 public:
  // Reads `127.0.0.1:80`, `[::1]:80` or `localhost:80`. Throws the cause.
  explicit ListenAddress(std::string_view text);
  // Where a socket is bound, which tells the port that 0 became.
  explicit ListenAddress(const File& socket);

  // An option that holds such a text.
  [[nodiscard]] static config::Field Field(std::string& target);

  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] std::string Text() const;

  // A listening socket that does not block, and that no other process can share.
  // Throws a ConfigError, whose remedy names `option`.
  [[nodiscard]] File Listen(std::string_view option) const;

 private:
  [[nodiscard]] const sockaddr* address() const {
    return reinterpret_cast<const sockaddr*>(&storage_);
  }

  sockaddr_storage storage_ = {};
  socklen_t size_ = sizeof(storage_);
};

}  // namespace tailrace
