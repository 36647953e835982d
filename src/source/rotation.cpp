#include "source/rotation.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <zlib.h>

#include <algorithm>
#include <ranges>
#include <thread>
#include <tuple>

#include "base/fail.h"
#include "source/file_watch.h"

namespace tailrace {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostHeld = 64;
// A gap in the names is normal while a rotation is renaming them.
constexpr int kLooksAtAGap = 10;
constexpr std::chrono::milliseconds kPauseAtAGap{100};

int64_t ModifiedAt(const struct stat& status) {
  return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

std::optional<Generation> Open(const fs::path& path) {
  // Without O_NONBLOCK, a named pipe would wait for its writer.
  File file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file.is_open() && errno == ENOENT) return std::nullopt;
  if (!file.is_open()) Fail("cannot read {}: {}", path.string(), SystemCause());
  if (!S_ISREG(file.Status().st_mode)) {
    Fail("cannot follow {}, which is not a regular file. Remove `follow`", path.string());
  }
  return Generation{path, std::make_shared<File>(std::move(file))};
}

bool IsFinished(const Generation& generation, const RotationHistory& history) {
  return std::ranges::any_of(history.finished, [&](const RotationHistory::Finished& finished) {
    // A longer one is that file with late writes, or another that begins with the same lines.
    return (generation.size() == finished.end.offset || generation.inode() == finished.inode) &&
           finished.end.Matches(*generation.file);
  });
}

// Whether a gzip file starts like a finished one. Not every compressor keeps a file's time.
bool UnpacksToFinished(const fs::path& path, const RotationHistory& history) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rbe"), gzclose);
  std::string start(FileMark::kLongestHead, '\0');
  start.resize(file ? std::max(gzread(file.get(), start.data(), start.size()), 0) : 0);
  const FileMark::Digest head = FileMark::HeadOf(start);
  return start.empty() || std::ranges::any_of(history.finished, [&](const auto& finished) {
           return finished.end.head == head;
         });
}

}  // namespace

int64_t Generation::modified() const { return ModifiedAt(file->Status()); }

bool Generation::is(const Generation& other) const {
  return FileIdentity::Of(file->Status()) == FileIdentity::Of(other.file->Status());
}

std::optional<Generation> Rotation::Live() {
  std::optional<Generation> live = Open(path_);
  const auto is_live = [&](const Generation& held) { return held.is(*live); };
  if (live && std::ranges::none_of(held_, is_live)) {
    // One that stayed empty would otherwise never be let go.
    if (held_.size() > 1 && held_.front().size() == 0) held_.pop_front();
    if (held_.size() < kMostHeld) held_.push_back(*live);
  }
  return live;
}

uint64_t Rotation::BytesHeld(const std::optional<Generation>& current) const {
  uint64_t bytes = 0;
  for (const Generation& held : held_) {
    if (!current || !held.is(*current)) bytes += held.size();
  }
  return bytes;
}

void Rotation::Release(const Generation& finished) {
  std::erase_if(held_, [&](const Generation& held) { return held.is(finished); });
}

std::vector<Rotation::Entry> Rotation::List(ino_t inode) const {
  const std::string stem = path_.stem();
  // feed.jsonl.1, feed.jsonl-20270102 or feed-2027-01-02.jsonl, but not feed-1.jsonl.
  const RE2 rotated(
      fmt::format(R"({0}(?:{1}[._-](\d[\dTZ:._-]*?)|[._-]\d{{4}}-?\d\d-?\d\d[\dTZ:._-]*{1}))"
                  R"((\.(?:gz|zst|xz|bz2|lz4|zip))?)",
                  RE2::QuoteMeta(stem), RE2::QuoteMeta(path_.extension().string())),
      RE2::Latin1);
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator it(FolderOf(path_), error), end; it != end; it.increment(error)) {
    const std::string name = it->path().filename();
    Entry entry{path_.parent_path() / name};
    struct stat status = {};
    if (name == path_.filename() || (inode == 0 && !name.starts_with(stem)) ||
        ::lstat(entry.path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
      continue;
    }
    std::string suffix;
    std::string ending;
    entry.rotated = RE2::FullMatch(name, rotated, &suffix, &ending);
    entry.compressed = !ending.empty();
    if (int number = 0; RE2::FullMatch(suffix, R"((\d{1,4}))", &number)) entry.number = number;
    entry.inode = status.st_ino;
    entry.modified = ModifiedAt(status);
    entry.empty = status.st_size == 0;
    if (entry.rotated ||
        (inode != 0 && (entry.inode == inode || name.starts_with(path_.filename().string())))) {
      entries.push_back(std::move(entry));
    }
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    Fail("cannot look for rotated files in {}: {}", FolderOf(path_).string(), error.message());
  }
  std::ranges::sort(entries, {}, &Entry::path);
  return entries;
}

template <typename Look>
auto Rotation::Steadily(ino_t inode, const Look& look) const {
  for (;;) {
    const std::vector<Entry> by_name = List(inode);
    std::vector<Entry> by_age = by_name;
    std::ranges::stable_sort(by_age, {}, [](const Entry& entry) {
      return std::pair(entry.modified, -entry.number.value_or(0));
    });
    auto result = look(by_age);
    if (List(inode) == by_name) return result;
  }
}

RotationHistory Rotation::Past(const std::optional<Generation>& before) const {
  return Steadily(0, [&](const std::vector<Entry>& entries) {
    RotationHistory history;
    for (const Entry& entry : entries) {
      if (before && (entry.inode == before->inode() || entry.modified > before->modified())) break;
      if (entry.compressed) {
        history.forgotten_until = entry.modified;
      } else if (const auto old = entry.empty ? std::nullopt : Open(entry.path)) {
        history.Add({FileMark::EndOf(*old->file), entry.modified, entry.inode});
      }
    }
    return history;
  });
}

std::optional<Generation> Rotation::Find(const FilePosition& position) {
  const FileMark& mark = *position.mark;
  return Steadily(position.inode, [&](const std::vector<Entry>& entries) {
    std::optional<Generation> best;
    int best_score = 0;
    const auto consider = [&](std::optional<Generation> candidate, bool may_be_copy) {
      if (!candidate || !mark.StartsLike(*candidate->file)) return;
      int score = 0;
      if (mark.Matches(*candidate->file)) {
        candidate->mark = mark;
        score = candidate->inode() == position.inode ? 3 : 2;
      } else if (may_be_copy && candidate->size() < mark.offset && position.history &&
                 candidate->inode() != position.inode &&
                 !IsFinished(*candidate, *position.history)) {
        candidate->mark = FileMark::EndOf(*candidate->file);
        score = 1;
      }
      if (score > best_score) std::tie(best, best_score) = std::pair(candidate, score);
    };
    consider(Live(), false);
    for (const Entry& entry : entries | std::views::reverse) {
      if (!entry.compressed && best_score < 3) consider(Open(entry.path), true);
    }
    return best;
  });
}

std::optional<Generation> Rotation::FirstUnread(const std::vector<Entry>& entries,
                                                const RotationHistory& history) {
  for (const Entry& entry : entries) {
    if (entry.compressed || entry.empty || entry.modified <= history.forgotten_until) continue;
    std::optional<Generation> rotated = Open(entry.path);
    if (rotated && !IsFinished(*rotated, history)) return rotated;
  }
  return std::nullopt;
}

std::string Rotation::Obstacle(const std::vector<Entry>& entries, const RotationHistory& history,
                               const Generation& next) {
  const auto has = [&](const auto& value, auto member) {
    return std::ranges::find(entries, value, member) != entries.end();
  };
  for (const Entry& entry : entries) {
    if (entry.compressed && entry.modified > history.latest() && entry.modified < next.modified() &&
        !has(fs::path(entry.path).replace_extension(), &Entry::path) &&
        !UnpacksToFinished(entry.path, history)) {
      return fmt::format("{} was compressed before it was read. Decompress it where it is",
                         entry.path.string());
    }
  }
  const auto after = std::ranges::find(entries, next.path, &Entry::path);
  if (after == entries.end() || after == entries.begin() || !after->number) return {};
  const Entry& before = *std::prev(after);
  if (before.modified >= history.latest() && before.number > *after->number + 1 &&
      !has(*after->number + 1, &Entry::number)) {
    return fmt::format(
        "the file between {} and {} was removed before it was read. Put it back, or "
        "put an empty one in its place to go on without it",
        before.path.string(), after->path.string());
  }
  return {};
}

std::optional<Generation> Rotation::Oldest(const std::vector<Entry>& entries,
                                           const RotationHistory& history) {
  // Marked first: if it is truncated after this, the mark leads to its copy.
  std::optional<Generation> live = Live();
  if (live) live->mark = FileMark::StartOf(*live->file);
  std::optional<Generation> first = FirstUnread(entries, history);
  // A copy is not a rotated file until the original has been truncated.
  if (first && live && FileMark::EndOf(*first->file).Matches(*live->file)) first.reset();
  for (const Generation& held : held_) {
    if (held.size() == 0 || (live && held.is(*live))) continue;
    if (!first || held.modified() < first->modified()) first = held;
  }
  if (first) first->mark = FileMark::StartOf(*first->file);
  if (!first && live && live->mark.head.size > 0) first = live;
  return first;
}

std::optional<Generation> Rotation::Next(const RotationHistory& history) {
  for (int looks = 1;; ++looks) {
    auto [next, obstacle] = Steadily(0, [&](const std::vector<Entry>& entries) {
      std::optional<Generation> first = Oldest(entries, history);
      return std::pair(first, first ? Obstacle(entries, history, *first) : "");
    });
    if (obstacle.empty()) return next;
    if (looks == kLooksAtAGap) throw Error(obstacle);
    std::this_thread::sleep_for(kPauseAtAGap);
  }
}

}  // namespace tailrace
