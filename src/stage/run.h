#pragma once

#include <cstdint>
#include <string>

#include "service/runtime.h"
#include "stage/folder.h"
#include "stage/job.h"
#include "tailrace/stage.h"

namespace tailrace::stage {

// In the staging folder, with `staging: sqlite`.
inline constexpr const char* kWorkspace = "workspace.db";
inline constexpr const char* kAttachScript = "attach.sql";

// What the parts of one run share.
struct Run {
  void CheckStop() const {
    if (runtime.stop.raised()) Fail("a signal stopped the job");
  }

  const Job& job;
  const Folder& folder;
  const Runtime& runtime;
  StageSummary& summary;
  std::string id;
  int64_t start;  // In seconds since 1970.
};

}  // namespace tailrace::stage
