#pragma once

#include <cstdint>
#include <forward_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/names.h"
#include "connectors/lake/data_file.h"
#include "connectors/lake/kept_row.h"
#include "connectors/lake/settings.h"
#include "connectors/lake/staging.h"
#include "tailrace/error.h"

namespace tailrace::lake {

// The row is bad, and the lake is none the worse.
class Refused : public Error {
 public:
  using Error::Error;
};

// One folder of the lake: its columns, which only widen, and the numbers of its rows. Both are kept
// in the folder, so that any later run goes on from them.
class Table {
 public:
  // The name of the table that has the folder, if any has.
  [[nodiscard]] static std::optional<std::string> OwnerOf(const std::filesystem::path& folder);

  // Throws ConfigError if what the folder holds does not suit the settings.
  Table(std::string name, std::string folder, const Settings& settings);

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] bool is_empty() const { return next_sequence_ == 1; }
  [[nodiscard]] bool Has(std::string_view column) const { return named_.contains(column); }
  // How many it has made since it was last asked.
  [[nodiscard]] size_t TakeNewBindings() { return std::exchange(new_bindings_, 0); }

  // Gives the row's values columns. Throws Refused if it cannot.
  void Admit(const Row& row, uint32_t shard) { Bind(row, shard); }
  // Widens the columns for the row, and numbers it. `unsent` is as a KeptRow has it.
  [[nodiscard]] KeptRow::Head Add(const Row& row, uint32_t shard, Buffer& unsent);
  // No row that was added may be read after this.
  void ForgetBindings();

  // For a file that is to be written now.
  [[nodiscard]] std::shared_ptr<const FileSchema> Publish();
  // Notes where a file goes: its partition's folders, each with a slash after it.
  void NoteFile(const std::string& folders) { partitions_.push_back(folders); }
  // Once all files so far have the present types, or are past changing.
  void Settle();
  // Stages what describes the table, if rows have been added since it last did.
  void Describe(Staging& staging, OpenParquet open_parquet);

 private:
  struct Bound {
    Binding binding;
    uint32_t unbound = 0;         // Columns of the form for which no row has had a value.
    std::optional<size_t> width;  // Of the table, when `omitted` was worked out.
    std::string omitted;          // The table's columns that the form lacks, each after a comma.
    const Binding* diverted = nullptr;  // The latest that sent a value to a sibling.
  };

  void Load(const std::filesystem::path& file);
  [[nodiscard]] std::string Layout() const;
  Bound& Bind(const Row& row, uint32_t shard);
  void CheckColumns(const Row& row, const Binding& binding) const;
  void CheckNewColumn(std::string_view name) const;
  [[nodiscard]] Binding::Log LogColumns();
  [[nodiscard]] uint32_t ColumnNamed(std::string_view name, bool is_own);
  [[nodiscard]] uint32_t OwnColumn(std::string_view name, ColumnType::Kind kind);
  [[nodiscard]] uint32_t SiblingOf(uint32_t column);
  void ListUnsent(const Row& row, Bound& bound, Buffer& unsent) const;

  std::string name_;
  std::string folder_;
  const Settings& settings_;
  std::vector<ColumnType> columns_;
  std::vector<bool> is_own_;  // The lake made the column.
  NameMap<uint32_t> named_;
  size_t spare_members_ = 4096;  // For structs. Objects that need more stay JSON.
  int64_t next_sequence_ = 1;
  int64_t described_sequence_ = 1;
  std::shared_ptr<const FileSchema> published_;  // Null if a row has been added since.
  std::shared_ptr<const FileSchema> settled_;    // As Settle last found it.
  bool has_narrower_files_ = false;
  std::vector<std::string> partitions_;  // Of the files since it was last described.

  std::unordered_map<uint64_t, Bound> bindings_;  // By form.
  std::forward_list<Binding> diverted_;
  size_t new_bindings_ = 0;
};

}  // namespace tailrace::lake
