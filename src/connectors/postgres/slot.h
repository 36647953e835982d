#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "connectors/postgres/connection.h"

namespace tailrace::postgres {

struct Cluster {
  std::string system;
  Lsn wal_end = 0;

  [[nodiscard]] static Cluster Identify(Connection& replication);
};

struct SlotStatus {
  bool suitable = false;  // It is a pgoutput slot of this database.
  bool lost = false;
  int reader = 0;  // The server process that holds it, if any.
  Lsn confirmed = 0;
  Lsn restart = 0;
  Lsn wal_end = 0;

  // Nothing if there is no such slot.
  [[nodiscard]] static std::optional<SlotStatus> Read(Connection& sql, const std::string& slot);
};

// A view of the database that holds exactly the transactions that commit before `point`. It can be
// taken over until the next command on the connection that made it.
struct ExportedSnapshot {
  std::string name;
  Lsn point = 0;
};

enum class SlotLife : uint8_t { kLasting, kTemporary };

// Waits for every transaction that is writing to end.
[[nodiscard]] ExportedSnapshot CreateSlot(Connection& replication, const std::string& slot,
                                          SlotLife life);
void DropSlot(Connection& replication, const std::string& slot);
[[nodiscard]] std::string TemporarySlotName();

}  // namespace tailrace::postgres
