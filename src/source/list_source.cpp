#include "source/list_source.h"

#include <fcntl.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>

#include "base/fail.h"
#include "source/input_file.h"

namespace tailrace {
namespace {

// A file in its turn.
struct Part {
  std::unique_ptr<Source> source;
  size_t index;
  FileMark end;  // As it was before it was read.
};

// Input::outer_detail
struct Piece {
  std::shared_ptr<const Part> part;
  bool ends_part = false;
};

const Piece* PieceOf(const Input& input) { return std::any_cast<Piece>(&input.outer_detail); }

class ListSource final : public Source {
 public:
  ListSource(std::vector<ListedFile> files, Dialect dialect, const SourceContext& context)
      : dialect_(std::move(dialect)), context_(context) {
    for (ListedFile& file : files) {
      entries_.push_back({std::move(file.path), {ListedPosition::KeyOf(file.name)}});
    }
    if (context.has_state) Restore();
    for (Entry& entry : std::views::reverse(entries_)) Inspect(entry);
    if (!context.accepts_changes) CheckOrder();
    next_ = NextUnread(0);
  }

  [[nodiscard]] bool blocks() const override { return blocks_; }
  [[nodiscard]] std::optional<uint64_t> size() const override {
    return blocks_ ? std::nullopt : std::optional(bytes_);
  }
  [[nodiscard]] std::vector<FileIdentity> identities() const override { return identities_; }
  [[nodiscard]] std::vector<std::string> Samples() override { return samples_; }

  void Abandon() override {
    const std::scoped_lock lock(reading_mutex_);
    abandoned_ = true;
    if (reading_) reading_->source->Abandon();
  }

  void Claim(Input& input) override {
    Piece piece{reading_ ? reading_ : OpenNext()};
    input.last = piece.part == nullptr;
    if (input.last) return;
    piece.part->source->Claim(input);
    piece.ends_part = input.last && !context_.runtime.stop.raised();
    if (piece.ends_part) {
      if (samples_.empty()) samples_ = piece.part->source->Samples();
      input.last = next_ == entries_.size();
      const std::scoped_lock lock(reading_mutex_);
      reading_ = nullptr;
    }
    input.outer_detail = std::move(piece);
  }

  void Load(Input& input) const override {
    const Piece* piece = PieceOf(input);
    if (piece == nullptr) return;
    piece->part->source->Load(input);
    input.may_grow = piece->part->index + 1 == entries_.size();
  }

  void Pass(const Input& input, uint32_t lines, bool whole) override {
    const Piece* piece = PieceOf(input);
    if (piece == nullptr) return;
    piece->part->source->Pass(input, lines, whole);
    if (!context_.has_state) return;
    passing_ = piece->part;
    if (!piece->ends_part || !whole || !input.error.empty()) return;
    NotePosition();
    entries_[passing_->index].saved.end = passing_->end;
  }

  [[nodiscard]] std::optional<Position> Reached() override {
    if (passing_) NotePosition();
    std::vector<const ListedPosition*> started;
    for (const Entry& entry : entries_) {
      if (entry.saved.has_started()) started.push_back(&entry.saved);
    }
    return Position{.saved = ListedPosition::Json(started)};
  }

  void Confirm(const Position& position) override {
    if (passing_) passing_->source->Confirm(position);
  }

  [[nodiscard]] Origin Locate(const Input& input, uint32_t line) const override {
    return PieceOf(input)->part->source->Locate(input, line);
  }
  [[nodiscard]] std::optional<std::string> Flaw(const Input& input, uint32_t line) const override {
    return PieceOf(input)->part->source->Flaw(input, line);
  }

 private:
  struct Entry {
    std::filesystem::path path;
    ListedPosition saved;  // The ordered stage's, from the file's first piece on.
    bool is_read = false;  // An earlier run finished it, and it has not changed since.
    uint64_t bytes_after = 0;
  };

  void Restore() {
    std::map<std::string, Entry*> by_key;
    for (Entry& entry : entries_) {
      if (!by_key.emplace(entry.saved.key, &entry).second) {
        Fail<ConfigError>("{} is listed twice, but can have only one position in the state folder",
                          entry.path.string());
      }
    }
    for (ListedPosition& saved :
         ListedPosition::Parse(context_.saved, entries_.front().saved.key)) {
      if (const auto listed = by_key.find(saved.key); listed != by_key.end()) {
        listed->second->saved = std::move(saved);
      } else if (!context_.accepts_changes) {
        CheckGone(saved, by_key.contains(saved.key + ".gz") || by_key.contains(saved.key + ".zst"));
      }
    }
  }

  static void CheckGone(const ListedPosition& saved, bool has_archive) {
    if (has_archive) {
      Fail(
          "{} was compressed after it was read. Move the archive out of source.path, or add "
          "--accept-changes to read it again",
          saved.key);
    }
    if (!saved.end) {
      Fail(
          "{} was read up to line {}, and is no longer in source.path. Put it back, or add "
          "--accept-changes to go on without its rest",
          saved.key, saved.position.lines);
    }
  }

  // Finds now what would stop the run at this file, other than its content.
  void Inspect(Entry& entry) {
    entry.bytes_after = bytes_;
    std::error_code unknown;  // Opening reports it.
    if (entry.path != "-" && std::filesystem::is_other(entry.path, unknown)) {
      blocks_ = true;
      return;
    }
    InputFile input = OpenEntry(entry);
    const struct stat status = input.file.Status();
    if (const auto identity = FileIdentity::Of(status)) identities_.push_back(*identity);
    const std::optional<FileMark>& end = entry.saved.end;
    entry.is_read =
        end && end->offset == static_cast<uint64_t>(status.st_size) && end->Matches(input.file);
    if (entry.is_read) return;
    entry.saved.end.reset();
    const std::unique_ptr<Source> source = ReadFile(std::move(input), context_);
    blocks_ |= source->blocks();
    bytes_ += source->size().value_or(status.st_size);
  }

  // Older changes must not follow newer ones.
  void CheckOrder() const {
    const auto unread = std::ranges::find(entries_, false, &Entry::is_read);
    if (unread == entries_.end()) return;
    const auto later = std::find_if(unread + 1, entries_.end(),
                                    [](const Entry& entry) { return entry.saved.has_started(); });
    if (later == entries_.end()) return;
    Fail(
        "{} is new or has changed, but comes before {}, which has been read. Move it away, or add "
        "--accept-changes to read it out of order",
        unread->path.string(), later->path.string());
  }

  [[nodiscard]] size_t NextUnread(size_t index) const {
    while (index < entries_.size() && entries_[index].is_read) ++index;
    return index;
  }

  [[nodiscard]] InputFile OpenEntry(const Entry& entry) const {
    // Opening a named pipe would wait for its writer, and no stop could end that.
    InputFile input = InputFile::Open(entry.path, dialect_, O_NONBLOCK);
    input.position = entry.saved.position;
    input.bytes_after = entry.bytes_after;
    return input;
  }

  std::shared_ptr<const Part> OpenNext() {
    if (next_ == entries_.size()) return nullptr;
    const size_t index = std::exchange(next_, NextUnread(next_ + 1));
    InputFile input = OpenEntry(entries_[index]);
    const FileMark end = context_.has_state ? FileMark::EndOf(input.file) : FileMark();
    auto part =
        std::make_shared<const Part>(Part{ReadFile(std::move(input), context_), index, end});
    const std::scoped_lock lock(reading_mutex_);
    if (!abandoned_) reading_ = std::move(part);
    return reading_;
  }

  void NotePosition() {
    entries_[passing_->index].saved.position =
        FilePosition::Parse(passing_->source->Reached()->saved);
  }

  const Dialect dialect_;
  const SourceContext& context_;
  std::vector<Entry> entries_;
  std::vector<FileIdentity> identities_;
  uint64_t bytes_ = 0;
  bool blocks_ = false;

  // The reading thread's.
  size_t next_ = 0;
  std::vector<std::string> samples_;  // Of the first finished file that has any.
  std::mutex reading_mutex_;
  std::shared_ptr<const Part> reading_;
  bool abandoned_ = false;

  // The ordered stage's.
  std::shared_ptr<const Part> passing_;
};

}  // namespace

std::unique_ptr<Source> ReadFiles(std::vector<ListedFile> files, Dialect dialect,
                                  const SourceContext& context) {
  return std::make_unique<ListSource>(std::move(files), std::move(dialect), context);
}

}  // namespace tailrace
