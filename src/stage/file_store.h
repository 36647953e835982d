#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/stop_signal.h"
#include "stage/json_text.h"

namespace tailrace::stage {

using Tags = std::vector<std::string>;

// Adds those that it lacks.
void AddTags(const Tags& more, Tags& tags);

struct StoredFile {
  // With the members that say what it is.
  [[nodiscard]] JsonObject Describe(JsonObject others = {}) const;

  std::filesystem::path path;
  int64_t id = 0;  // A later file has a higher one.
  std::string name;
  int64_t created = 0;  // In microseconds since 1970.
  Tags tags;
  JsonObject other_members;
};

struct FileChanges {
  struct Addition {
    std::filesystem::path source;
    Tags tags;
  };

  [[nodiscard]] bool empty() const { return additions.empty() && new_tags.empty(); }

  std::vector<Addition> additions;
  std::map<int64_t, Tags> new_tags;  // By id.
};

// A folder of files, each with a manifest beside it. It is locked while this object lives.
//
// It changes together with the database: a run prepares its changes out of sight, commits its own
// name with the tables, and then settles. After a crash, the job's next run settles.
class FileStore {
 public:
  // Makes the folder if it is missing.
  FileStore(std::filesystem::path path, std::string_view job, const StopSignal& stop);

  // By id. A file that someone has put there without one gets the next.
  [[nodiscard]] std::vector<StoredFile> List() const;

  void Prepare(const FileChanges& changes, std::string_view run) const;
  // Makes the prepared changes if they are that run's, and otherwise drops them.
  void Settle(std::string_view committed_run) const;

 private:
  [[nodiscard]] int64_t TakeId(const std::vector<StoredFile>& files) const;
  void Publish(const json::Object& plan) const;

  std::filesystem::path path_;
  std::filesystem::path prepared_;
  File lock_;
};

// Throws an Error that names the source.
void CopyFile(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace tailrace::stage
