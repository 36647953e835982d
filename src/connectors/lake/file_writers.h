#pragma once

#include <cstddef>
#include <deque>
#include <filesystem>
#include <future>
#include <memory>
#include <vector>

#include "connectors/lake/data_file.h"
#include "connectors/lake/spool.h"

namespace tailrace::lake {

// Writes files on a thread for each CPU, which exist only while there are files to write.
class FileWriters {
 public:
  struct Job {
    std::filesystem::path path;
    std::shared_ptr<const FileSchema> schema;
    Spool::Pile rows;
  };

  FileWriters(const Spool& spool, OpenParquet open_parquet, size_t file_bytes);

  // Waits until there is room for one more file, and leaves it being written.
  void Start(Job job);
  // Returns once these and all earlier files are written. Both throw if one could not be.
  void Finish(std::vector<Job> jobs);
  // Waits for the threads, whatever becomes of them.
  void Abandon() { running_.clear(); }

 private:
  void Write(const Job& job, Buffer& rows) const;
  void AwaitAllBut(size_t count);

  const Spool& spool_;
  OpenParquet open_parquet_;
  size_t most_bytes_;  // Of the files that are being written at once.
  size_t cpus_;
  std::deque<std::future<void>> running_;
};

}  // namespace tailrace::lake
