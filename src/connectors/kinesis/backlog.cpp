#include "connectors/kinesis/backlog.h"

#include <utility>

namespace tailrace::kinesis {
namespace {

constexpr size_t kMostRecords = 16'384;
constexpr size_t kMostBytes = size_t{32} << 20;
constexpr size_t kLargestSpare = 2048;

// The services allow 5 MB before base64. A larger record goes alone.
constexpr size_t kBatchRecords = 500;
constexpr size_t kBatchBytes = size_t{4} << 20;

}  // namespace

bool Backlog::full() const {
  return records_.size() - spare_.size() >= kMostRecords || bytes_ >= kMostBytes;
}

bool Backlog::has_full_batch() const {
  return ready_.size() >= kBatchRecords || ready_bytes_ >= kBatchBytes;
}

void Backlog::Add(std::string& entry, const std::optional<Order>& order) {
  if (spare_.empty()) spare_.push_back(&records_.emplace_back());
  Record& record = *spare_.back();
  spare_.pop_back();
  record.entry_.swap(entry);
  record.order_ = order;
  record.next_in_lane_ = nullptr;
  record.obstacles_ = 1;
  bytes_ += record.entry_.size();
  if (order) Enter(record, *order);
  RemoveObstacle(record);
}

Backlog::Batch Backlog::Take() {
  Batch batch;
  size_t bytes = 0;
  while (!ready_.empty() && batch.size() < kBatchRecords) {
    const size_t size = ready_.front()->entry_.size();
    if (!batch.empty() && bytes + size > kBatchBytes) break;
    bytes += size;
    batch.push_back(ready_.front());
    ready_.pop_front();
  }
  ready_bytes_ -= bytes;
  return batch;
}

void Backlog::Finish(Record& record) {
  if (record.order_) Leave(record, *record.order_);
  bytes_ -= record.entry_.size();
  if (record.entry_.capacity() > kLargestSpare) std::string().swap(record.entry_);
  spare_.push_back(&record);
}

void Backlog::Return(std::span<Record* const> records) {
  // They go first, since others wait for them.
  for (size_t i = records.size(); i-- > 0;) {
    ready_.push_front(records[i]);
    ready_bytes_ += records[i]->entry_.size();
  }
}

void Backlog::Enter(Record& record, const Order& order) {
  if (Record* previous = std::exchange(last_in_lane_[order.lane % kLanes], &record)) {
    previous->next_in_lane_ = &record;
    ++record.obstacles_;
  }
  std::list<Phase>& phases = tables_[order.table];
  if (phases.empty() || phases.back().keyed != order.keyed) phases.push_back({order.keyed});
  ++phases.back().unfinished;
  if (phases.size() > 1) {
    phases.back().held.push_back(&record);
    ++record.obstacles_;
  }
}

void Backlog::Leave(const Record& record, const Order& order) {
  if (record.next_in_lane_ != nullptr) {
    RemoveObstacle(*record.next_in_lane_);
  } else {
    last_in_lane_[order.lane % kLanes] = nullptr;
  }
  std::list<Phase>& phases = tables_.at(order.table);
  if (--phases.front().unfinished > 0) return;
  phases.pop_front();
  if (phases.empty()) {
    tables_.erase(order.table);
  } else {
    for (Record* held : std::exchange(phases.front().held, {})) RemoveObstacle(*held);
  }
}

void Backlog::RemoveObstacle(Record& record) {
  if (--record.obstacles_ > 0) return;
  ready_.push_back(&record);
  ready_bytes_ += record.entry_.size();
}

}  // namespace tailrace::kinesis
