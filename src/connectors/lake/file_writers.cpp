#include "connectors/lake/file_writers.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <functional>

namespace tailrace::lake {
namespace {

size_t CountCpus() {
  constexpr int kMost = 16;
  cpu_set_t cpus;
  return ::sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? std::min(CPU_COUNT(&cpus), kMost) : 1;
}

}  // namespace

FileWriters::FileWriters(const Spool& spool, OpenParquet open_parquet, size_t file_bytes)
    : spool_(spool), open_parquet_(open_parquet), most_bytes_(2 * file_bytes), cpus_(CountCpus()) {}

void FileWriters::Write(const Job& job, Buffer& rows) const {
  spool_.Read(job.rows, rows);
  WriteDataFile(job.path, *job.schema, rows.view(), open_parquet_);
}

void FileWriters::AwaitAllBut(size_t count) {
  while (running_.size() > count) {
    std::future<void> oldest = std::move(running_.front());
    running_.pop_front();
    oldest.get();
  }
}

void FileWriters::Start(Job job) {
  AwaitAllBut(std::min<size_t>(cpus_, 2) - 1);
  running_.push_back(std::async(std::launch::async, [this, own = std::move(job)] {
    Buffer rows;
    Write(own, rows);
  }));
}

void FileWriters::Finish(std::vector<Job> jobs) {
  AwaitAllBut(0);
  if (jobs.empty()) return;
  // The largest first, so that the threads end together, and each keeps its first buffer.
  std::ranges::sort(jobs, std::greater(), [](const Job& job) { return job.rows.bytes; });
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    Buffer rows;
    for (size_t job = next++; job < jobs.size(); job = next++) Write(jobs[job], rows);
  };
  std::vector<std::future<void>> threads;
  size_t bytes = jobs.front().rows.bytes;
  for (size_t i = 1; i < std::min(cpus_, jobs.size()); ++i) {
    bytes += jobs[i].rows.bytes;
    if (bytes <= most_bytes_) threads.push_back(std::async(std::launch::async, work));
  }
  work();
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace tailrace::lake
