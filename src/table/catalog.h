#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/database.h"

namespace tailrace::table {

// What tailrace records in a database, in two tables of its own:
//
//   _tailrace_tables  For each id: its table's name, whether tailrace made it, the pipeline that
//                     loads it, and when it was made and last loaded.
//   _tailrace_marks   Texts by name: `format`, and the positions of sources.
class Catalog {
 public:
  static constexpr int kFormat = 1;

  struct Entry {
    std::string id;
    TableName name;
    bool own = false;  // Its columns' types are tailrace's to widen.
    std::string writer;
    std::optional<int64_t> created;
    std::optional<int64_t> loaded;
  };

  // Without `records` it stays empty. Throws ConfigError if the database has a later format.
  Catalog(Database& database, bool records, Monitor& monitor);

  // The same for any two ids that mean one table.
  [[nodiscard]] std::string FullId(std::string_view id) const;
  // For an id with no entry yet, a name that no other id has.
  [[nodiscard]] Entry Find(std::string_view id);
  [[nodiscard]] std::vector<Entry> Entries();
  // As Find, once this transaction is the only one that may write the table.
  [[nodiscard]] Entry Claim(std::string_view id);
  void Record(const Entry& entry);
  void Forget(const Entry& entry);

  [[nodiscard]] std::optional<std::string> Mark(std::string_view name);
  [[nodiscard]] std::map<std::string, std::string> MarksUnder(std::string_view prefix);
  [[nodiscard]] bool SetMark(std::string_view name, const std::optional<std::string>& expected,
                             std::string_view value);
  void RemoveMark(std::string_view name);

  [[nodiscard]] bool IsOwnTable(const TableName& name) const;
  [[nodiscard]] bool records() const { return records_; }
  [[nodiscard]] Database& database() const { return database_; }
  [[nodiscard]] Monitor& monitor() const { return monitor_; }

 private:
  [[nodiscard]] bool Exists();
  void Create();
  [[nodiscard]] std::vector<Entry> Select(std::string_view condition,
                                          const Database::Texts& parameters);
  [[nodiscard]] std::map<std::string, std::string> SelectMarks(std::string_view condition,
                                                               std::string_view parameter);
  [[nodiscard]] bool IsTaken(const TableName& name);

  Database& database_;
  bool records_;
  Monitor& monitor_;
  TableName tables_;
  TableName marks_;
  bool exists_ = false;
};

}  // namespace tailrace::table
