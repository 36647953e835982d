#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "base/buffer.h"
#include "sink/file_sink.h"

namespace tailrace {

// Gives each message its last form, and passes it on to files.
class RewritingSink : public Sink {
 public:
  explicit RewritingSink(std::unique_ptr<FileSink> files) : files_(std::move(files)) {}

  void Flush() override { files_->Flush(); }
  void Sync() override { files_->Sync(); }
  void Close(bool complete) override { files_->Close(complete); }

 protected:
  [[nodiscard]] FileSink& files() const { return *files_; }

  // Has `rewrite` append the message's new form to a Buffer, and holds that. It must not throw
  // once it has appended anything.
  void Stage(const Message& message, const auto& rewrite) {
    const size_t start = text_.size();
    rewrite(text_);
    staged_.push_back(message);
    staged_.back().bytes = {message.bytes.data(), text_.size() - start};
  }

  // Whether these are the last messages that were staged.
  [[nodiscard]] bool AreStaged(std::span<const Message> messages) const {
    const auto address = [](const Message& message) { return message.bytes.data(); };
    return messages.size() <= staged_.size() &&
           std::ranges::equal(messages, std::span(staged_).last(messages.size()), {}, address,
                              address);
  }

  // Writes the last `count` that were staged, and forgets them all.
  void WriteStaged(size_t count) {
    const char* next = text_.data();
    for (Message& message : staged_) {
      message.bytes = {next, message.bytes.size()};
      next += message.bytes.size();
    }
    files_->Write(std::span(staged_).last(count));
    staged_.clear();
    if (text_.capacity() > kLargestKept) text_ = {};
    text_.Resize(0);
  }

 private:
  static constexpr size_t kLargestKept = size_t{8} << 20;

  std::unique_ptr<FileSink> files_;
  Buffer text_;
  std::vector<Message> staged_;  // Each has its old address and its new size.
};

// Write lines in the framing `key_value` or `kcat`, and flat JSON rows as CSV.
[[nodiscard]] std::unique_ptr<Sink> FramingSink(std::unique_ptr<FileSink> files,
                                                const LineStyle& style);
[[nodiscard]] std::unique_ptr<Sink> CsvSink(std::unique_ptr<FileSink> files, LineStyle& style);
// Writes JSON with no blanks, and with an escape for each character above `~`.
[[nodiscard]] std::unique_ptr<Sink> CompactingSink(std::unique_ptr<FileSink> files);

}  // namespace tailrace
