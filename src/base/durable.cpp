#include "base/durable.h"

#include <fcntl.h>

#include "base/fail.h"
#include "base/file.h"

namespace tailrace {
namespace {

void SyncFolder(const std::filesystem::path& path) {
  // One that cannot be read was not made by this run.
  const File folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.is_open() && !folder.Sync()) Fail("cannot sync {}: {}", path.string(), SystemCause());
}

}  // namespace

void SyncFolders(const std::filesystem::path& file) {
  for (auto path = std::filesystem::absolute(file); path.has_relative_path();) {
    path = path.parent_path();
    SyncFolder(path);
  }
}

void ReplaceFile(const std::filesystem::path& path, std::string_view content) {
  const std::string draft = path.string() + ".new";
  File file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file.is_open() || file.Write(content) != content.size() || !file.Sync() || !file.Close() ||
      ::rename(draft.c_str(), path.c_str()) != 0) {
    Fail("cannot write {}: {}", path.string(), SystemCause());
  }
  SyncFolder(path.parent_path());
}

}  // namespace tailrace
