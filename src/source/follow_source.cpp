#include "source/follow_source.h"

#include <atomic>

#include "base/lines.h"
#include "base/wakeup.h"
#include "source/file_cursor.h"
#include "source/file_facts.h"
#include "source/file_watch.h"
#include "source/follower.h"
#include "source/line_cutter.h"

namespace tailrace {
namespace {

using namespace std::chrono_literals;

constexpr auto kPollInterval = 1000ms;  // For file systems that do not tell of changes.
constexpr auto kSettlingInterval = 50ms;

class FollowSource final : public Source {
 public:
  FollowSource(const std::filesystem::path& path, std::chrono::milliseconds rotation_wait,
               const SourceContext& context)
      : context_(context),
        follower_(path, rotation_wait, context),
        watch_(path),
        cursor_{path.string(), FilePosition::Parse(context.saved)} {}

  [[nodiscard]] bool blocks() const override { return true; }
  [[nodiscard]] std::vector<FileIdentity> identities() const override {
    return Identities(follower_.identity());
  }
  void Abandon() override { abandoned_.Raise(); }
  void KeepAlive() override {
    try {
      MeasureLag();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next Claim meets it again.
    }
  }

  void Claim(Input& input) override {
    // The first piece is empty. It saves which rotated files were there before the run.
    input.wants_checkpoint = std::exchange(at_start_, false) && context_.has_state;
    if (!input.wants_checkpoint) AwaitPiece(input);
    if (described_ != follower_.start()) {
      described_ = follower_.start();
      facts_ = FactsOfFile(described_->path, described_->position);
    }
    input.file = facts_;
    claimed_ += input.text.size();
    input.source_idle = input.text.size() < context_.limits.chunk_bytes / 2;
    input.detail = Piece{follower_.start(), follower_.offset()};
  }

  void Pass(const Input& input, uint32_t lines, bool whole) override {
    const auto* piece = std::any_cast<Piece>(&input.detail);
    if (piece == nullptr) return;
    if (piece->start != start_) {
      start_ = piece->start;
      const uint64_t lines_before = start_->keeps_lines ? cursor_.position.lines : 0;
      cursor_.position = start_->position;
      cursor_.position.lines = lines_before;
    }
    cursor_.Pass(input, lines, whole, piece->end);
    if (whole) passed_ += input.text.size();
    if (!context_.has_state) Confirm({});
  }

  [[nodiscard]] std::optional<Position> Reached() override {
    return Position{.saved = cursor_.position.Json()};
  }

  void Confirm(const Position& /*position*/) override {
    confirmed_ = passed_;
    PublishLag();
  }

  // A position keeps the followed name, since a rotated file's own changes.
  [[nodiscard]] Origin Locate(const Input& input, uint32_t line) const override {
    const auto* piece = std::any_cast<Piece>(&input.detail);
    if (piece == nullptr) return cursor_.Locate(line);
    const bool counts_on = piece->start == start_ || piece->start->keeps_lines;
    const uint64_t number = (counts_on ? cursor_.position.lines : 0) + line + 1;
    return {fmt::format("{}:{}", piece->start->path.string(), number),
            fmt::format("{}:{}", cursor_.name, number), /*is_line=*/true};
  }

  [[nodiscard]] std::optional<std::string> Flaw(const Input& input, uint32_t line) const override {
    const std::string_view rest = input.text.substr(StartOfLine(input.text, line));
    const std::string_view text = rest.substr(0, rest.find('\n'));
    if (context_.syntax == Syntax::kLines || input.unterminated ||
        text.size() > context_.limits.message_bytes || !IsUnfinished(text)) {
      return std::nullopt;
    }
    return "invalid JSON: the line ends in the middle of a message. With follow, each message must "
           "be on one line; a pipe from `tail -c +1 -F` can bring others";
  }

 private:
  struct Piece {
    std::shared_ptr<const Follower::Start> start;
    uint64_t end;
  };

  void AwaitPiece(Input& input) {
    const StopSignal& stop = context_.runtime.stop;
    while (!stop.raised() && !abandoned_.raised()) {
      if (context_.stop_at_end && follower_.has_caught_up()) break;
      MeasureLag();
      const Follower::Step step = follower_.Read(input);
      if (step == Follower::Step::kMoved) return;
      if (step == Follower::Step::kAtEnd && context_.stop_at_end) {
        WarnOfHeldLine();
        break;
      }
      if (step == Follower::Step::kSettling) {
        stop.Sleep(kSettlingInterval);
      } else if (watch_.Arm()) {
        AwaitReadable({watch_.descriptor(), stop.descriptor(), abandoned_.descriptor()},
                      kPollInterval);
        watch_.Clear();
      }
    }
    input.last = true;
  }

  void WarnOfHeldLine() {
    if (const uint64_t bytes = follower_.BytesAhead(); bytes > 0) {
      context_.runtime.monitor.Warn(
          fmt::format("the last {} bytes of {} are not read, since no line feed ends them yet",
                      bytes, cursor_.name));
    }
  }

  void MeasureLag() {
    known_ = claimed_ + follower_.BytesAhead();
    PublishLag();
  }

  void PublishLag() const {
    const uint64_t confirmed = confirmed_;
    const uint64_t lag = std::max<uint64_t>(known_, confirmed) - confirmed;
    context_.runtime.monitor.Set(Monitor::Gauge::kLagBytes, static_cast<double>(lag));
  }

  const SourceContext& context_;
  StopSignal abandoned_;

  // The reading thread's.
  Follower follower_;
  std::shared_ptr<const Follower::Start> described_;
  std::shared_ptr<const FileFacts> facts_;
  FileWatch watch_;
  bool at_start_ = true;
  uint64_t claimed_ = 0;

  // The ordered stage's.
  FileCursor cursor_;
  std::shared_ptr<const Follower::Start> start_;
  uint64_t passed_ = 0;

  std::atomic<uint64_t> known_ = 0;
  std::atomic<uint64_t> confirmed_ = 0;
};

}  // namespace

std::unique_ptr<Source> FollowFile(const std::filesystem::path& path,
                                   std::chrono::milliseconds rotation_wait,
                                   const SourceContext& context) {
  return std::make_unique<FollowSource>(path, rotation_wait, context);
}

}  // namespace tailrace
