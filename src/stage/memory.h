#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "table/storage.h"

namespace tailrace::stage {

// What a job keeps from its last successful run. It is in the database, and commits with the
// tables.
class Memory {
 public:
  Memory(table::Storage& storage, std::string_view job);

  // How far the last run took an `adaptive` input, and how far this one does.
  [[nodiscard]] std::optional<int64_t> Taken(const std::string& input) const;
  void Reach(const std::string& input, int64_t mark) { reached_[input] = mark; }

  [[nodiscard]] const std::string& state() const { return state_; }
  void set_state(std::string json) { state_ = std::move(json); }

  [[nodiscard]] const std::string& last_run() const { return last_run_; }
  [[nodiscard]] bool is_needed() const { return saved_ || !reached_.empty() || !state_.empty(); }

  // Throws if another run has saved since it was read.
  void Save(table::Storage& storage, std::string_view run) const;

 private:
  std::string mark_;
  std::optional<std::string> saved_;
  std::string last_run_;
  std::string state_;  // The command's own.
  std::map<std::string, int64_t> taken_;
  std::map<std::string, int64_t> reached_;
};

}  // namespace tailrace::stage
