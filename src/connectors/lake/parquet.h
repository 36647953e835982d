#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include "connectors/lake/column_type.h"
#include "connectors/lake/vector.h"

namespace tailrace::lake {

// One file. Each method throws an Error if the disk fails.
class ParquetWriter {
 public:
  virtual ~ParquetWriter() = default;

  virtual void WriteRowGroup(std::span<const Vector> columns) = 0;
  virtual void Close() = 0;
};

// All that needs Arrow is a module, which defines this. The caller owns the result.
extern "C" ParquetWriter* TailraceOpenParquet(const std::filesystem::path& path,
                                              std::span<const ColumnType> columns,
                                              std::span<const size_t> sorted_by);

using OpenParquet = decltype(&TailraceOpenParquet);

}  // namespace tailrace::lake
