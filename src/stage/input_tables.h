#pragma once

#include "stage/memory.h"
#include "stage/run.h"
#include "table/storage.h"

namespace tailrace::stage {

// Stages the input tables from one snapshot, and gives any read-only access. Throws ConfigError,
// before a row is copied, if storage lacks a table or a column.
void StageTables(const Run& run, table::Storage& storage, Memory& memory);

}  // namespace tailrace::stage
