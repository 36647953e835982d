#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace tailrace {

// A place in a file, with enough of the content to know the file again. An inode would not do: it
// is used again for other files, and changes with a copy.
struct FileMark {
  struct Digest {
    uint64_t size = 0;
    uint64_t hash = 0;

    [[nodiscard]] static Digest Of(std::string_view bytes);
    bool operator==(const Digest&) const = default;
  };
  // The first line, since the first bytes of every Debezium file can be the same schema block.
  static constexpr size_t kLongestHead = size_t{64} << 10;

  uint64_t offset = 0;
  Digest head;
  Digest tail;  // Ends at `offset`.

  [[nodiscard]] static Digest HeadOf(std::string_view start);
  [[nodiscard]] static FileMark StartOf(const File& file);
  [[nodiscard]] static FileMark EndOf(const File& file);

  // Moves on to `end`. The file's `bytes` just before it may be left out.
  void Advance(uint64_t end, std::string_view bytes);
  void MoveTo(uint64_t end, const File& file);

  [[nodiscard]] bool StartsLike(const File& file) const;
  [[nodiscard]] bool Matches(const File& file) const;
};

// Which of a followed file's rotated files are not to be read.
struct RotationHistory {
  struct Finished {
    FileMark end;
    int64_t modified;  // In nanoseconds since 1970.
    uint64_t inode;
  };

  std::vector<Finished> finished;  // The latest few, in order.
  int64_t forgotten_until = 0;     // Stands for all files that are no newer.

  void Add(Finished file);
  [[nodiscard]] int64_t latest() const;
};

// What a file source saves.
struct FilePosition {
  std::optional<FileMark> mark;  // None between two files.
  uint64_t lines = 0;
  uint64_t inode = 0;  // A hint for finding the file under another name.
  std::optional<RotationHistory> history;
  // The mark's offset is a number of messages, and its digests are of the first and the last.
  bool counts_messages = false;

  [[nodiscard]] bool has_moved() const { return mark && mark->offset > 0; }

  // An empty text or `null` is the start.
  [[nodiscard]] static FilePosition Parse(std::string_view saved);
  [[nodiscard]] std::string Json() const;
};

// What a source of several files saves for each.
struct ListedPosition {
  std::string key;
  FilePosition position;
  std::optional<FileMark> end;  // Of the file as it is stored, once all of it has passed.

  [[nodiscard]] bool has_started() const { return end || position.has_moved(); }

  [[nodiscard]] static std::string KeyOf(const std::string& name);
  [[nodiscard]] static bool IsList(std::string_view saved) { return saved.starts_with('['); }
  // The position of a source that had one file is taken for that of `first_key`.
  [[nodiscard]] static std::vector<ListedPosition> Parse(std::string_view saved,
                                                         const std::string& first_key);
  [[nodiscard]] static std::string Json(const std::vector<const ListedPosition*>& files);
};

}  // namespace tailrace
