#pragma once

#include "stage/file_store.h"
#include "stage/memory.h"
#include "stage/run.h"

namespace tailrace::stage {

// Copies the input files, and returns the tags that they get if the job succeeds.
[[nodiscard]] FileChanges StageFiles(const Run& run, const std::vector<StoredFile>& stored,
                                     Memory& memory);

// Adds the output files. Throws if one is missing.
void CollectFiles(const Run& run, FileChanges& changes);

}  // namespace tailrace::stage
