#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "service/runtime.h"
#include "table/address.h"
#include "table/catalog.h"
#include "table/load.h"

namespace tailrace::table {

// A database of tables that are known by ids such as `in.c-shop.orders`. All that is done between
// two commits is one transaction, which is rolled back if the object is destroyed first.
// Methods throw an Outage if the database is away. After any exception it can only be destroyed.
class Storage {
 public:
  enum class Use : uint8_t {
    kRead,  // One snapshot. A file that is missing has no tables, and is not made.
    kWrite,
    kScratch,  // To write, with no records and no `_timestamp`. An id is its table's name.
  };

  // Its columns do not include `_timestamp`. Times are in microseconds since 1970.
  struct Table : Definition {
    bool has_stamps = false;
    std::optional<int64_t> created;
    std::optional<int64_t> last_load;  // No row has a later `_timestamp`, and later changes will.
  };

  struct Selection {
    std::vector<std::string> columns;      // May include `_timestamp`.
    std::optional<int64_t> changed_since;  // Included.
    std::vector<Filter> filters;
  };

  Storage(const Address& address, Use use, const Runtime& runtime);

  // The ids of all tables and views.
  [[nodiscard]] std::vector<std::string> List();
  [[nodiscard]] std::optional<Table> Describe(std::string_view id);
  // Gives each row, valid during the call, until `take` returns false. It must not use the storage.
  void Read(const Table& table, const Selection& selection,
            const std::function<bool(std::span<const Value>)>& take);

  // The result lasts as long as the storage. Throws if the table has another key, or is open.
  [[nodiscard]] Load& Open(std::string_view id, LoadRules rules);
  // Sends what the loads hold, once that is much. To be called between rows.
  void Relieve();
  // Sends all that they hold, and so meets any error but that of the commit itself.
  void Finish();
  void Commit();

  // A mark is a text that is kept under a name, and changes together with the tables.
  [[nodiscard]] std::optional<std::string> Mark(std::string_view name) {
    return catalog_.Mark(name);
  }
  // False if it is no longer `expected`, because another writer has set it.
  [[nodiscard]] bool SetMark(std::string_view name, const std::optional<std::string>& expected,
                             std::string_view value) {
    return catalog_.SetMark(name, expected, value);
  }

  [[nodiscard]] Catalog& catalog() { return catalog_; }
  [[nodiscard]] Database& database() { return *database_; }

 private:
  void Drain(void (Load::*send)());

  std::unique_ptr<Database> database_;
  Catalog catalog_;
  Backlog backlog_;
  std::map<std::string, Load> loads_;  // By full id. All writers lock tables in this order.
};

}  // namespace tailrace::table
