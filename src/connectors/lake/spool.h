#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/file.h"

namespace tailrace::lake {

// Keeps the rows of any number of partitions in one buffer and one nameless file, so that neither
// memory nor descriptors grow with the partitions, and their files need not be small.
class Spool {
 public:
  struct Extent {
    uint64_t offset;
    uint32_t size;
  };

  // One partition's bytes. It must stay where it is until it is spilt.
  struct Pile {
    std::vector<Extent> spilt;
    size_t bytes = 0;

   private:
    friend Spool;
    size_t buffered_ = 0;
    size_t next_ = 0;  // In the sorted buffer.
  };

  Spool(const std::filesystem::path& folder, size_t buffer_bytes);

  void Add(Pile& pile, std::initializer_list<std::string_view> parts);
  // Moves all that is in memory to the file.
  void Spill();
  // Any thread may read what is spilt.
  void Read(const Pile& pile, Buffer& out) const;
  // Whether it is time to empty every pile.
  [[nodiscard]] bool is_large() const;
  // No pile may be read after this.
  void Clear();

 private:
  struct Entry {
    Pile* pile;
    size_t size;
  };

  [[noreturn]] void FailOnDisk() const;

  std::filesystem::path folder_;
  size_t half_;  // Of the memory. Spilling sorts one half into the other.
  File file_;
  uint64_t file_size_ = 0;
  size_t extents_ = 0;
  Buffer buffer_;
  Buffer sorted_;
  std::vector<Entry> entries_;
  std::vector<Pile*> piles_;  // Those that have any of the entries.
};

}  // namespace tailrace::lake
