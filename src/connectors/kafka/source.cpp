#include "connectors/kafka/source.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>

#include "base/fail.h"
#include "connectors/kafka/assignment.h"
#include "connectors/kafka/record_line.h"

namespace tailrace::kafka {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kTick(500);

const Piece& PieceOf(const Input& input) {
  static const Piece kEmpty;
  const auto* piece = std::any_cast<Piece>(&input.detail);
  return piece == nullptr ? kEmpty : *piece;
}

class KafkaSource final : public Source {
 public:
  KafkaSource(const SourceOptions& options, const SourceContext& context)
      : options_(options),
        context_(context),
        consumer_(options.client, options.group, context.runtime),
        saved_(Saved()),
        assignment_(consumer_, saved_.value_or(SavedOffsets()), context),
        progress_(saved_),
        look_interval_(consumer_.client().Number("topic.metadata.refresh.interval.ms")) {
    const Topics all = consumer_.client().Connect(/*waits=*/!context.trial);
    options.topics.ReportMissing(all, context.runtime.monitor);
    topics_ = options.topics.Select(all);
  }

  [[nodiscard]] bool blocks() const override { return true; }

  void Claim(Input& input) override {
    Piece& piece = input.detail.emplace<Piece>();
    while (!context_.runtime.stop.raised() && !abandoned_) {
      if (failure_) std::rethrow_exception(failure_);
      consumer_.Poll();
      if (Clock::now() >= next_tick_) Tick();
      if (Advance(input, piece)) return;
      consumer_.Wait(kTick);
    }
    input.last = true;
  }

  void KeepAlive() override {
    if (phase_ == Phase::kStarting) return;
    consumer_.Poll();
    ReportLag(/*stalled=*/true);
  }

  void Abandon() override {
    abandoned_ = true;
    consumer_.Wake();
  }

  void Pass(const Input& input, uint32_t lines, bool whole) override {
    // What is still in flight could land after the new owner's output.
    if (consumer_.lost()) Consumer::FailLost();
    progress_.Pass(PieceOf(input), lines, whole);
  }

  [[nodiscard]] std::optional<Position> Reached() override {
    if (consumer_.lost()) return std::nullopt;
    return progress_.Reached();
  }

  void Confirm(const Position& position) override {
    if (!position.offsets.empty() && context_.guarantee != Guarantee::kTransaction) {
      const std::string ending(context_.kept_offsets ? kKeptEnding : "");
      consumer_.Commit(ToCommit(position.offsets, saved_ ? kWriterMark + saved_->writer : ending));
    }
    if (progress_.Confirm()) {
      drained_ = true;
      consumer_.Wake();
    }
  }

  [[nodiscard]] Origin Locate(const Input& input, uint32_t line) const override {
    const std::vector<Piece::Line>& lines = PieceOf(input).lines;
    if (line >= lines.size()) return {"the Kafka source", ""};
    const auto& [topic, number, has_siblings] = lines[line].lane->partition;
    return {fmt::format("topic {}, partition {}, offset {}", topic, number, lines[line].offset),
            fmt::format("{}:{}:{}", topic, number, lines[line].offset)};
  }

  [[nodiscard]] const Partition* PartitionOf(const Input& input, uint32_t line) const override {
    const std::vector<Piece::Line>& lines = PieceOf(input).lines;
    return line < lines.size() ? &lines[line].lane->partition : nullptr;
  }

  [[nodiscard]] std::optional<std::string> Flaw(const Input& input, uint32_t line) const override {
    return RecordWriter::Flaw(input.text, PieceOf(input).lines.at(line).value_start);
  }

 private:
  enum class Phase : uint8_t { kStarting, kJoining, kReading, kDraining };

  [[nodiscard]] std::optional<SavedOffsets> Saved() const {
    if (context_.guarantee != Guarantee::kCutBack || context_.trial || context_.kept_offsets) {
      return std::nullopt;
    }
    return SavedOffsets::Parse(context_.saved);
  }

  // True if the piece is ready, and false if there is nothing to do but wait.
  bool Advance(Input& input, Piece& piece) {
    if (phase_ == Phase::kStarting && !Start()) return false;
    if (phase_ == Phase::kDraining) {
      if (!drained_.exchange(false)) return false;
      consumer_.Unassign();
      phase_ = Phase::kJoining;
    }
    if (const auto& rebalance = consumer_.rebalance()) {
      if (rebalance->revokes) {
        piece.revokes = true;
        phase_ = Phase::kDraining;
      } else {
        if (!assignment_.Accept(rebalance->partitions, piece, input.memos)) return false;
        phase_ = Phase::kReading;
        context_.runtime.monitor.Info(
            fmt::format("the Kafka source: partitions assigned: {}", piece.starts->size()));
      }
      input.wants_checkpoint = input.source_idle = true;
      return true;
    }
    return phase_ == Phase::kReading && Read(input, piece);
  }

  bool Start() {
    if (context_.stop_at_end && !assignment_.EndHere(topics_)) return false;
    if (context_.trial && !assignment_.TakeAll(topics_)) return false;
    const bool joins = !context_.trial && !topics_.empty();
    if (joins) consumer_.Subscribe(topics_);
    phase_ = joins ? Phase::kJoining : Phase::kReading;
    next_look_ = Clock::now() + look_interval_;
    return true;
  }

  bool Read(Input& input, Piece& piece) {
    bool idle = false;
    try {
      while (!idle && input.buffer.size() < context_.limits.chunk_bytes) {
        const Fetched message = consumer_.Next();
        idle = message == nullptr;
        if (!idle) Take(*message, input.buffer, piece);
      }
    } catch (const Error&) {
      failure_ = std::current_exception();  // What came before it is delivered first.
    }
    input.last = !failure_ && assignment_.finished();
    if (piece.lines.empty() && piece.leaps.empty() && !input.last && !failure_) return false;
    input.text = input.buffer.view();
    input.source_idle = idle;
    usual_lines_ = piece.lines.size();
    return true;
  }

  void Take(const rd_kafka_message_t& message, Buffer& out, Piece& piece) {
    Lane* lane = assignment_.LaneOf(message);
    if (lane == nullptr || lane->read >= lane->end) return;
    if (message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF || message.offset >= lane->end) {
      const int64_t next = std::min(message.offset, lane->end);
      if (next > lane->read) piece.leaps.push_back({lane, lane->read = next});
      return;
    }
    if (piece.lines.empty()) {
      piece.lines.reserve(usual_lines_ + usual_lines_ / 4);
      latest_timestamp_ = rd_kafka_message_timestamp(&message, nullptr);
    }
    lane->read = message.offset + 1;
    piece.lines.push_back(
        {{lane, message.offset}, RecordWriter::Write(lane->opening, message, out)});
  }

  void Tick() {
    next_tick_ = Clock::now() + kTick;
    if (phase_ == Phase::kStarting) return;
    ReportLag(/*stalled=*/false);
    // A group hears of new partitions by itself.
    if (!context_.stop_at_end && (options_.topics.has_patterns() || context_.trial)) FollowTopics();
  }

  void ReportLag(bool stalled) {
    Monitor& monitor = context_.runtime.monitor;
    const int64_t lag = assignment_.Lag(/*ask=*/stalled);
    monitor.Set(Monitor::Gauge::kLagMessages, static_cast<double>(lag));
    const std::chrono::duration<double> age =
        std::chrono::system_clock::now().time_since_epoch() - milliseconds(latest_timestamp_);
    const bool behind = lag > 0 && latest_timestamp_ > 0;
    monitor.Set(Monitor::Gauge::kLagSeconds, behind ? std::max(age.count(), 0.0) : 0);
    if (lag == 0) latest_timestamp_ = 0;
  }

  // The request blocks, so it is made on the side.
  void FollowTopics() {
    if (!look_.valid()) {
      if (Clock::now() < next_look_ || look_interval_.count() <= 0) return;
      look_ = std::async(std::launch::async, [this]() -> std::optional<Topics> {
        Topics all;
        if (consumer_.client().ListTopics(/*all=*/true, all) != kNoError) return std::nullopt;
        return options_.topics.Select(std::move(all));
      });
    }
    if (look_.wait_for(milliseconds(0)) != std::future_status::ready) return;
    next_look_ = Clock::now() + look_interval_;
    const std::optional<Topics> found = look_.get();
    if (!found) return;
    // One that is missing may only be unknown to that broker. The consumer reports a deleted one.
    const size_t known = topics_.size();
    for (const auto& [name, partitions] : *found) topics_[name] = partitions;
    if (context_.trial) {
      std::ignore = assignment_.TakeAll(topics_);
    } else if (topics_.size() > known) {
      consumer_.Subscribe(topics_);
    }
  }

  const SourceOptions& options_;
  const SourceContext& context_;
  Consumer consumer_;
  const std::optional<SavedOffsets> saved_;
  Assignment assignment_;
  Progress progress_;
  std::atomic<bool> drained_ = false;
  std::atomic<bool> abandoned_ = false;

  // For the thread that claims.
  Phase phase_ = Phase::kStarting;
  std::exception_ptr failure_;
  size_t usual_lines_ = 0;
  int64_t latest_timestamp_ = 0;
  Clock::time_point next_tick_;

  Topics topics_;
  milliseconds look_interval_;
  Clock::time_point next_look_;
  std::future<std::optional<Topics>> look_;
};

}  // namespace

std::unique_ptr<Source> OpenSource(const SourceOptions& options, const SourceContext& context) {
  return std::make_unique<KafkaSource>(options, context);
}

}  // namespace tailrace::kafka
