#include "connectors/postgres/slot.h"

#include <random>

#include "base/names.h"

namespace tailrace::postgres {

Cluster Cluster::Identify(Connection& replication) {
  const Result result = replication.Query("identify the cluster", "IDENTIFY_SYSTEM");
  return {result.Text(0, 0), ParseLsn(result.View(0, 2))};
}

std::optional<SlotStatus> SlotStatus::Read(Connection& sql, const std::string& slot) {
  const Result result = sql.Query("look at the slot", R"(
      SELECT plugin = 'pgoutput' AND database = current_database(), wal_status = 'lost', active_pid,
             coalesce(confirmed_flush_lsn, '0/0'), coalesce(restart_lsn, '0/0'),
             CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn()
                  ELSE pg_current_wal_lsn() END
      FROM pg_replication_slots WHERE slot_name = $1)",
                                  {slot});
  if (result.rows() == 0) return std::nullopt;
  return SlotStatus{result.Flag(0, 0),           result.Flag(0, 1),
                    result.Number<int>(0, 2),    ParseLsn(result.View(0, 3)),
                    ParseLsn(result.View(0, 4)), ParseLsn(result.View(0, 5))};
}

ExportedSnapshot CreateSlot(Connection& replication, const std::string& slot, SlotLife life) {
  try {
    const Result result = replication.Query(
        "create slot " + Quoted(slot),
        fmt::format("CREATE_REPLICATION_SLOT {} {} LOGICAL pgoutput EXPORT_SNAPSHOT", SqlName(slot),
                    life == SlotLife::kTemporary ? "TEMPORARY" : ""));
    return {result.Text(0, 2), ParseLsn(result.View(0, 1))};
  } catch (const Interrupted&) {
    // The server would go on waiting, with the slot held, after the connection had closed.
    replication.Cancel();
    throw;
  }
}

void DropSlot(Connection& replication, const std::string& slot) {
  replication.Query("drop slot " + Quoted(slot), "DROP_REPLICATION_SLOT " + SqlName(slot));
}

std::string TemporarySlotName() {
  std::random_device random;
  return fmt::format("tailrace_temporary_{:08x}{:08x}", random(), random());
}

}  // namespace tailrace::postgres
