#include "stage/folder.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>

#include "base/fail.h"
#include "base/names.h"

namespace tailrace::stage {
namespace {

namespace fs = std::filesystem;

// It leaves room for a file's number and the manifest's ending.
constexpr size_t kLongestName = 200;

void Unlock(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(fs::symlink_status(path, error))) return;
  fs::permissions(path, fs::perms::owner_all, error);
  for (fs::directory_iterator entry(path, error), end; entry != end; entry.increment(error)) {
    Unlock(entry->path());
  }
}

}  // namespace

void CheckPlainName(std::string_view name) {
  const bool has_control = std::ranges::any_of(name, [](uint8_t byte) { return byte < ' '; });
  if (name.empty() || name == "." || name == ".." || has_control ||
      name.find('/') != std::string_view::npos) {
    Fail("{} is not a plain file name", Quoted(name));
  }
  if (name.ends_with(kManifestEnding)) Fail("{} is the name of a manifest", Quoted(name));
  if (name.size() > kLongestName) Fail("the name is longer than {} bytes", kLongestName);
}

void RemoveTree(const fs::path& path) noexcept {
  Unlock(path);
  std::error_code error;
  fs::remove_all(path, error);
}

Folder::Folder() {
  std::error_code error;
  const fs::path parent = fs::temp_directory_path(error);
  if (error) Fail("cannot make a staging folder in TMPDIR: {}", error.message());
  std::string name = fs::absolute(parent) / "tailrace-stage-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) {
    Fail("cannot make a staging folder in {}: {}", parent.string(), SystemCause());
  }
  path_ = name;
  for (const char* part : {"in/tables", "in/files", "out/tables", "out/files"}) {
    fs::create_directories(path_ / part, error);
    if (!error) continue;
    RemoveTree(path_);
    Fail("cannot make a staging folder in {}: {}", parent.string(), error.message());
  }
}

File Folder::Create(const std::string& name) const {
  File file(::open((path_ / name).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file.is_open()) Fail("cannot write {}: {}", Quoted(name), SystemCause());
  return file;
}

void Folder::Write(const std::string& name, std::string_view content) const {
  File file = Create(name);
  if (file.Write(content) != content.size() || !file.Close()) {
    Fail("cannot write {}: {}", Quoted(name), SystemCause());
  }
}

Folder::Kind Folder::KindOf(const std::string& name) const {
  const fs::path relative = name;
  if (!name.empty() && KindOf(relative.parent_path()) != Kind::kFolder) return Kind::kMissing;
  std::error_code error;
  switch (fs::symlink_status(name.empty() ? path_ : path_ / relative, error).type()) {
    case fs::file_type::not_found:
      return Kind::kMissing;
    case fs::file_type::regular:
      return Kind::kFile;
    case fs::file_type::directory:
      return Kind::kFolder;
    case fs::file_type::symlink:
      Fail("{} is a symbolic link. An output must be in the staging folder itself", Quoted(name));
    default:
      Fail("cannot read {}: {}", Quoted(name), error ? error.message() : "it is no regular file");
  }
}

fs::path Folder::PathOfFile(const std::string& name) const {
  const Kind kind = KindOf(name);
  if (kind != Kind::kFile) {
    Fail("cannot read {}: {}", Quoted(name), SystemCause(kind == Kind::kFolder ? EISDIR : ENOENT));
  }
  return path_ / name;
}

File Folder::Open(const std::string& name) const {
  File file(::open(PathOfFile(name).c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  if (!file.is_open()) Fail("cannot read {}: {}", Quoted(name), SystemCause());
  return file;
}

std::vector<std::string> Folder::List(const std::string& name) const {
  std::vector<std::string> names;
  if (KindOf(name) != Kind::kFolder) return names;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(path_ / name, error)) {
    std::string own = entry.path().filename();
    if (!own.starts_with('.')) names.push_back(std::move(own));
  }
  if (error) Fail("cannot read {}: {}", Quoted(name), error.message());
  std::ranges::sort(names);
  return names;
}

}  // namespace tailrace::stage
