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

  // An empty text or `null` is the start.
  [[nodiscard]] static FilePosition Parse(std::string_view saved);
  [[nodiscard]] std::string Json() const;
};

}  // namespace tailrace
