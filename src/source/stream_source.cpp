#include "source/stream_source.h"

#include <fcntl.h>

#include "base/fail.h"
#include "base/lines.h"
#include "base/wakeup.h"
#include "source/csv_cutter.h"
#include "source/file_facts.h"
#include "source/message_cutter.h"
#include "source/text_reader.h"

namespace tailrace {
namespace {

using Digest = FileMark::Digest;

std::unique_ptr<Cutter> CutterFor(const Dialect& dialect, const SourceContext& context) {
  const size_t limit = context.limits.message_bytes;
  if (context.syntax == Syntax::kCsv) return std::make_unique<CsvCutter>(limit, dialect);
  return std::make_unique<MessageCutter>(limit, context.syntax);
}

// Of the message that a text starts with.
Digest DigestOf(std::string_view text) {
  return FileMark::HeadOf(text.substr(0, FileMark::kLongestHead));
}

class StreamSource final : public Source {
 public:
  StreamSource(InputFile input, const SourceContext& context)
      : input_(std::move(input)),
        facts_(FactsOfFile(input_.name, input_.position)),
        context_(context),
        resumed_(input_.position.has_moved() ? *input_.position.mark : FileMark()),
        reader_(input_.file, input_.dialect.encoding),
        cutter_(CutterFor(input_.dialect, context)),
        position_{.mark = resumed_, .lines = input_.position.lines, .counts_messages = true} {
    // Fewer, larger reads. It fails harmlessly on anything but a pipe.
    ::fcntl(input_.file.descriptor(), F_SETPIPE_SZ, 1 << 20);
  }

  [[nodiscard]] bool blocks() const override { return true; }
  void Abandon() override { abandoned_.Raise(); }
  [[nodiscard]] std::vector<FileIdentity> identities() const override {
    return Identities(FileIdentity::Of(input_.file.Status()));
  }

  // CSV lists its table once the header has been read.
  [[nodiscard]] std::vector<std::string> Samples() override {
    const auto* csv = dynamic_cast<const CsvCutter*>(cutter_.get());
    if (csv == nullptr || !csv->header()) return {};
    return {csv->header()->BlankRow()};
  }

  void Claim(Input& input) override {
    const size_t chunk = context_.limits.chunk_bytes;
    Cuts cuts{.text = std::move(input.buffer), .room = chunk - chunk / 4};
    try {
      Fill(cuts, input);
    } catch (const Error& error) {
      input.error = error.what();
    }
    input.file = facts_;
    input.buffer = std::move(cuts.text);
    input.unterminated = cuts.unterminated;
    input.detail = Piece{.spots = std::move(cuts.spots),
                         .count = cuts.count,
                         .earlier = std::exchange(claimed_, claimed_ + cuts.count),
                         .next_line = cutter_->line(),
                         .packs_lines = cutter_->packs_lines()};
    if (input.last && at_end_ && claimed_ < resumed_.offset) input.error = input_.Mismatch();
  }

  void Load(Input& input) const override {
    auto& piece = std::any_cast<Piece&>(input.detail);
    piece.passed =
        std::min<uint64_t>(piece.count, resumed_.offset - std::min(resumed_.offset, piece.earlier));
    const bool holds_last = piece.passed > 0 && piece.earlier + piece.passed == resumed_.offset;
    const bool holds_first = piece.passed > 0 && piece.earlier == 0;
    if (piece.passed == piece.count) input.unterminated = false;
    if (piece.passed == piece.count && !holds_first && !holds_last) return;

    piece.flaws = cutter_->Convert(input.buffer, piece.spots);
    const std::string_view text = input.buffer.view();
    if ((holds_first && DigestOf(text) != resumed_.head) ||
        (holds_last &&
         DigestOf(text.substr(StartOfLine(text, piece.passed - 1))) != resumed_.tail)) {
      input.error = input_.Mismatch();
      return;
    }
    input.text = text.substr(StartOfLine(text, piece.passed));
  }

  void Pass(const Input& input, uint32_t lines, bool whole) override {
    if (!context_.has_state || lines == 0) return;
    const auto& piece = std::any_cast<const Piece&>(input.detail);
    const std::string_view text =
        whole ? input.text : input.text.substr(0, StartOfLine(input.text, lines));
    FileMark& mark = *position_.mark;
    if (mark.offset == 0) mark.head = DigestOf(text);
    mark.offset += lines;
    mark.tail = DigestOf(text.substr(text.substr(0, text.size() - 1).rfind('\n') + 1));
    position_.lines = LineOf(piece.spots, piece.passed + lines - 1) + 1;
  }

  [[nodiscard]] std::optional<Position> Reached() override {
    return Position{.saved = position_.Json()};
  }

  [[nodiscard]] Origin Locate(const Input& input, uint32_t line) const override {
    const auto& piece = std::any_cast<const Piece&>(input.detail);
    const uint32_t message = piece.passed + line;
    const bool exists = message < piece.count;
    const std::string position = fmt::format(
        "{}:{}", input_.name, (exists ? LineOf(piece.spots, message) : piece.next_line) + 1);
    if (!exists || !piece.packs_lines) return {position, position, /*is_line=*/true};
    return {fmt::format("{}: message {}", position, piece.earlier + message + 1), position,
            /*is_line=*/true};
  }

  [[nodiscard]] std::optional<std::string> Flaw(const Input& input, uint32_t line) const override {
    const auto& piece = std::any_cast<const Piece&>(input.detail);
    const auto flaw = piece.flaws.find(piece.passed + line);
    return flaw == piece.flaws.end() ? std::nullopt : std::optional(flaw->second);
  }

 private:
  struct Piece {
    std::vector<Spot> spots;
    uint32_t count;
    uint64_t earlier;  // The messages before it.
    uint64_t next_line;
    bool packs_lines;
    uint32_t passed = 0;  // Its first messages, if an earlier run delivered them.
    Flaws flaws;
  };

  void Fill(Cuts& cuts, Input& input) {
    const StopSignal& stop = context_.runtime.stop;
    while (!cuts.full()) {
      input.last = hungry_ && (at_end_ || stop.raised() || abandoned_.raised());
      if (input.last) return;
      if (!hungry_ || ReadMore(context_.limits.chunk_bytes - cuts.text.size())) {
        taken_ += cutter_->Cut(text_.view().substr(taken_), at_end_, cuts);
        hungry_ = !cuts.full();
        is_flushed_ &= cuts.count == 0;
      } else if (std::exchange(is_flushed_, true)) {
        AwaitReadable({input_.file.descriptor(), stop.descriptor(), abandoned_.descriptor()});
      } else {
        input.source_idle = true;
        return;
      }
    }
  }

  // False if it would have to wait.
  bool ReadMore(size_t most) {
    text_.DropFront(std::exchange(taken_, 0));
    const TextReader::Result result = reader_.Read(most, text_);
    at_end_ = result == TextReader::Result::kEnd;
    return result != TextReader::Result::kMustWait;
  }

  const InputFile input_;
  const std::shared_ptr<const FileFacts> facts_;
  const SourceContext& context_;
  const FileMark resumed_;
  StopSignal abandoned_;

  // The reading thread's.
  TextReader reader_;
  std::unique_ptr<Cutter> cutter_;
  Buffer text_;
  size_t taken_ = 0;
  uint64_t claimed_ = 0;
  bool hungry_ = true;  // The cutter has taken all that it can.
  bool at_end_ = false;
  bool is_flushed_ = false;  // The sink has been told not to wait with what came so far.

  // The ordered stage's.
  FilePosition position_;
};

}  // namespace

std::unique_ptr<Source> ReadStream(InputFile input, const SourceContext& context) {
  return std::make_unique<StreamSource>(std::move(input), context);
}

}  // namespace tailrace
