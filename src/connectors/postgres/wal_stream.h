#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>

#include "connectors/postgres/connection.h"

namespace tailrace::postgres {

// The conversation with a slot: changes and keepalives in, status out.
class WalStream {
 public:
  struct Frame {
    enum class Kind : uint8_t { kNone, kMessage, kKeepalive };

    Kind kind = Kind::kNone;
    Lsn lsn = 0;
    std::string_view message;  // It lasts until the next frame.
    bool urgent = false;       // The server wants an answer, as it does before it shuts down.
  };

  // `confirmed` must never fall. Another thread may raise it.
  WalStream(Connection& replication, const std::string& slot, const std::string& publication,
            Lsn start, const std::atomic<Lsn>& confirmed);
  // Makes sure that the server has heard the last confirmation.
  ~WalStream();
  WalStream(const WalStream&) = delete;
  WalStream& operator=(const WalStream&) = delete;

  // Does not wait.
  [[nodiscard]] Frame Next();
  // On a timer, since the server's own request may be stuck behind changes that are not being read.
  void SendStatusIfDue();

 private:
  void SendStatus();

  Connection& connection_;
  const std::atomic<Lsn>& confirmed_;
  Lsn received_ = 0;
  Lsn reported_ = 0;
  Clock::time_point last_status_;
};

}  // namespace tailrace::postgres
