#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "stage/run.h"
#include "table/storage.h"

namespace tailrace::stage {

// An output table, as the command has left it.
class StagedRows {
 public:
  using Take = std::function<void(std::span<const table::Value>)>;

  // What `take` throws about a row, to be given the row's place.
  class BadRow : public Error {
   public:
    using Error::Error;
  };

  virtual ~StagedRows() = default;

  // A type is kNull where it is not known.
  [[nodiscard]] const std::vector<table::Column>& columns() const { return columns_; }
  virtual void Read(const Take& take) const = 0;

 protected:
  std::vector<table::Column> columns_;
};

// These keep references to their arguments.
[[nodiscard]] std::unique_ptr<StagedRows> CsvRows(const Folder& folder, const OutputTable& output);
[[nodiscard]] std::unique_ptr<StagedRows> WorkspaceRows(table::Storage& workspace,
                                                        const OutputTable& output);

}  // namespace tailrace::stage
