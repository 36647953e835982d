#include "connectors/lake/spool.h"

#include <fcntl.h>

#include <algorithm>

#include "base/fail.h"

namespace tailrace::lake {

Spool::Spool(const std::filesystem::path& folder, size_t buffer_bytes)
    : folder_(folder), half_(buffer_bytes / 2) {
  const std::filesystem::path path = folder / "spool";
  file_ = File(::open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600));
  if (!file_.is_open() || ::unlink(path.c_str()) != 0) FailOnDisk();
  buffer_.Reserve(half_);
}

void Spool::FailOnDisk() const {
  Fail("cannot keep rows in {}: {}", folder_.string(), SystemCause());
}

void Spool::Add(Pile& pile, std::initializer_list<std::string_view> parts) {
  const size_t start = buffer_.size();
  for (const std::string_view part : parts) buffer_.Append(part);
  const size_t size = buffer_.size() - start;
  if (pile.buffered_ == 0) piles_.push_back(&pile);
  pile.buffered_ += size;
  pile.bytes += size;
  entries_.push_back({&pile, size});
  if (buffer_.size() >= half_) Spill();
}

void Spool::Spill() {
  size_t size = 0;
  for (Pile* pile : piles_) {
    pile->next_ = size;
    pile->spilt.push_back({file_size_ + size, static_cast<uint32_t>(pile->buffered_)});
    size += std::exchange(pile->buffered_, 0);
  }
  std::string_view bytes = buffer_.view();
  if (piles_.size() > 1) {
    char* const sorted = sorted_.Reserve(size);
    for (const auto [pile, count] : entries_) {
      std::copy_n(bytes.data(), count, sorted + std::exchange(pile->next_, pile->next_ + count));
      bytes.remove_prefix(count);
    }
    bytes = {sorted, size};
  }
  extents_ += piles_.size();
  file_size_ += size;
  buffer_.Resize(0);
  entries_.clear();
  piles_.clear();
  if (file_.Write(bytes) != size) FailOnDisk();
}

void Spool::Read(const Pile& pile, Buffer& out) const {
  out.Resize(0);
  char* next = out.Reserve(pile.bytes);
  for (auto [offset, size] : pile.spilt) {
    while (size > 0) {
      const ssize_t count = ::pread(file_.descriptor(), next, size, static_cast<off_t>(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) FailOnDisk();
      next += count;
      offset += count;
      size -= count;
    }
  }
  out.Resize(pile.bytes);
}

bool Spool::is_large() const {
  constexpr uint64_t kMostBytes = uint64_t{8} << 30;
  constexpr size_t kMostExtents = size_t{2} << 20;
  return file_size_ > kMostBytes || extents_ > kMostExtents;
}

void Spool::Clear() {
  if (file_size_ > 0 && ::ftruncate(file_.descriptor(), 0) != 0) FailOnDisk();
  file_size_ = extents_ = 0;
}

}  // namespace tailrace::lake
