#include "source/line_reader.h"

#include "base/fail.h"

namespace tailrace {
namespace {

constexpr size_t kNotFound = std::string_view::npos;
constexpr size_t kSmallestRead = 2048;
constexpr size_t kLargestRead = size_t{4} << 20;

LineEnd SkipLine(const File& file, uint64_t offset) {
  for (Buffer scratch;; offset += scratch.size()) {
    scratch.Resize(0);
    const bool more = ReadMore(file, offset, kLargestRead, scratch);
    const size_t newline = scratch.view().find('\n');
    if (newline != kNotFound) return {offset + newline + 1, true};
    if (!more) return {offset + scratch.size(), false};
  }
}

}  // namespace

bool ReadMore(const File& file, uint64_t base, size_t count, Buffer& buffer) {
  for (const size_t wanted = buffer.size() + count; buffer.size() < wanted;) {
    const size_t missing = wanted - buffer.size();
    const ssize_t got = ::pread(file.descriptor(), buffer.Reserve(missing), missing,
                                static_cast<off_t>(base + buffer.size()));
    if (got == 0) return false;
    if (got < 0 && errno != EINTR) Fail("cannot read: {}", SystemCause());
    buffer.Resize(buffer.size() + std::max<ssize_t>(got, 0));
  }
  return true;
}

LineEnd ReadToLineEnd(const File& file, uint64_t base, size_t from, size_t longest,
                      Buffer& buffer) {
  size_t newline = buffer.view().find('\n', from);
  for (bool more = true; newline == kNotFound;) {
    const size_t searched = buffer.size();
    if (!more) return {base + searched, false};
    // Three more bytes may be a byte-order mark.
    if (searched - from > longest + 3) return SkipLine(file, base + searched);
    more = ReadMore(file, base, std::clamp(searched - from, kSmallestRead, kLargestRead), buffer);
    newline = buffer.view().find('\n', searched);
  }
  buffer.Resize(newline + 1);
  return {base + buffer.size(), true};
}

}  // namespace tailrace
