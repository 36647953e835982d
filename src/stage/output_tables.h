#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stage/run.h"
#include "table/storage.h"

namespace tailrace::stage {

// Throws ConfigError for a key that is known to differ from its table's before the command runs.
void CheckKeys(const Run& run, table::Storage& storage);

// The tables that a command has left, each with its manifest laid under its mapping.
class OutputTables {
 public:
  // After a failure, they are only those with `write_always`.
  OutputTables(const Run& run, bool succeeded);

  // The message for the sources that the command did not leave, if there are any.
  [[nodiscard]] std::optional<std::string> Missing() const;
  [[nodiscard]] bool empty() const { return outputs_.empty(); }

  // Puts them into the storage's transaction.
  [[nodiscard]] std::vector<StageSummary::Table> Load(table::Storage& storage);

 private:
  void ReadManifestOf(OutputTable& output) const;
  [[nodiscard]] bool Exists(const std::string& source);

  const Run& run_;
  std::optional<table::Storage> workspace_;
  std::vector<OutputTable> outputs_;
  std::vector<std::string> missing_;
};

}  // namespace tailrace::stage
