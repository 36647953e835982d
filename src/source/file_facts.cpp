#include "source/file_facts.h"

#include <fcntl.h>
#include <zlib.h>

#include <mutex>

#include "base/fail.h"
#include "source/line_reader.h"

namespace tailrace {
namespace {

struct Checksum {
  std::mutex mutex;
  std::optional<uint32_t> value;
};

uint32_t ChecksumOf(const std::filesystem::path& path) {
  constexpr size_t kBlock = size_t{256} << 10;
  const File file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) Fail("cannot read the input file again: {}", SystemCause());
  Buffer block;
  uLong sum = 0;
  for (uint64_t offset = 0; offset == 0 || block.size() == kBlock; offset += kBlock) {
    block.Resize(0);
    ReadMore(file, offset, kBlock, block);
    sum = ::crc32_z(sum, reinterpret_cast<const Bytef*>(block.data()), block.size());
  }
  return static_cast<uint32_t>(sum);
}

}  // namespace

std::shared_ptr<const FileFacts> FactsOfFile(const std::filesystem::path& path,
                                             const FilePosition& position) {
  struct stat status = {};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  const auto checksum = [path, known = std::make_shared<Checksum>()] {
    const std::scoped_lock lock(known->mutex);
    if (!known->value) known->value = ChecksumOf(path);
    return *known->value;
  };
  const bool has_offset = position.mark && !position.counts_messages;
  return std::make_shared<const FileFacts>(
      FileFacts{.path = std::filesystem::absolute(path).lexically_normal(),
                .size = static_cast<uint64_t>(status.st_size),
                .inode = status.st_ino,
                .modified = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1'000'000,
                .checksum = checksum,
                .first_line = position.lines,
                .first_byte = has_offset ? position.mark->offset : 0});
}

}  // namespace tailrace
