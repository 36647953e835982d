#pragma once

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <vector>

#include "connectors/lake/column_type.h"
#include "connectors/lake/parquet.h"

namespace tailrace::lake {

// A table as it was when a file was closed.
struct FileSchema {
  std::vector<ColumnType> columns;
  std::vector<size_t> sorted_by;

  [[nodiscard]] bool IsStoredAs(const FileSchema& other) const {
    return std::ranges::equal(columns, other.columns, &ColumnType::IsStoredAs);
  }
};

// Sorts and writes KeptRows, which are padded. Without `open_parquet`, it writes JSON Lines.
void WriteDataFile(const std::filesystem::path& path, const FileSchema& schema,
                   std::string_view rows, OpenParquet open_parquet);

}  // namespace tailrace::lake
