#pragma once

#include <cstdint>
#include <deque>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace tailrace::kinesis {

// What a record must not overtake.
struct Order {
  uint64_t lane;   // The earlier records of its lane.
  uint64_t table;  // The earlier records of its table that differ from it in `keyed`.
  bool keyed;
};

// The records that the stream has not yet taken. Kinesis keeps no order within a request or between
// requests, so a record is ready only once all that it must follow has been taken. Each operation
// takes constant time for a record.
class Backlog {
 public:
  class Record {
   public:
    [[nodiscard]] const std::string& entry() const { return entry_; }

   private:
    friend Backlog;

    std::string entry_;
    std::optional<Order> order_;
    Record* next_in_lane_ = nullptr;
    uint8_t obstacles_ = 0;
  };
  using Batch = std::vector<Record*>;

  // Takes `entry`, and leaves a spare string in its place.
  void Add(std::string& entry, const std::optional<Order>& order);

  // As many ready records as one request can hold. Each comes back through Finish or Return.
  [[nodiscard]] Batch Take();
  void Finish(Record& record);
  void Return(std::span<Record* const> records);

  [[nodiscard]] bool empty() const { return spare_.size() == records_.size(); }
  [[nodiscard]] bool full() const;
  [[nodiscard]] bool has_ready() const { return !ready_.empty(); }
  [[nodiscard]] bool has_full_batch() const;

 private:
  // A run of one table's records that all have a key, or all have none. Only the first is sent.
  struct Phase {
    bool keyed;
    size_t unfinished = 0;
    Batch held;
  };

  // Keys that share a lane by chance only wait for each other.
  static constexpr size_t kLanes = size_t{1} << 17;

  void Enter(Record& record, const Order& order);
  void Leave(const Record& record, const Order& order);
  void RemoveObstacle(Record& record);

  std::deque<Record> records_;
  Batch spare_;
  size_t bytes_ = 0;

  std::deque<Record*> ready_;
  size_t ready_bytes_ = 0;
  std::vector<Record*> last_in_lane_ = std::vector<Record*>(kLanes);
  std::unordered_map<uint64_t, std::list<Phase>> tables_;
};

}  // namespace tailrace::kinesis
