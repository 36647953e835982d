#include "source/file_list.h"

#include <glob.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <set>
#include <span>

#include "base/fail.h"
#include "base/file.h"

namespace tailrace {
namespace {

std::string Literal(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

// Names of one length may hold hexadecimal numbers, which only their bytes put in order.
void Sort(std::vector<std::string>& names) {
  const auto is_as_long = [&](const std::string& name) { return name.size() == names[0].size(); };
  const auto compare = std::ranges::all_of(names, is_as_long) ? ::strcmp : ::strverscmp;
  std::ranges::sort(names, [&](const std::string& a, const std::string& b) {
    return compare(a.c_str(), b.c_str()) < 0;
  });
}

std::vector<std::string> Match(const FileList& list, const std::string& entry, bool strict) {
  const std::string prefix = entry.starts_with('/') ? "" : (list.folder / "").string();
  // A folder that cannot be read must not pass for an empty one.
  const auto stops = [](const char* /*path*/, int cause) {
    return cause != ENOENT && cause != ENOTDIR ? 1 : 0;
  };
  glob_t found = {};
  const std::unique_ptr<glob_t, decltype(&::globfree)> release(&found, ::globfree);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): only for `~`, which is not expanded.
  const int result =
      ::glob((Literal(prefix) + entry).c_str(), GLOB_MARK | GLOB_NOSORT, stops, &found);
  std::vector<std::string> names;
  for (const std::string_view path : std::span(found.gl_pathv, result == 0 ? found.gl_pathc : 0)) {
    if (!path.ends_with('/')) names.emplace_back(path.substr(prefix.size()));
  }
  if (strict && names.empty()) {
    Fail<ConfigError>("cannot read {}: {}", list.PathOf(entry).string(),
                      result == GLOB_ABORTED ? "a folder cannot be listed" : "no file matches");
  }
  Sort(names);
  return names;
}

}  // namespace

bool FileList::IsGlob(const std::string& entry) const {
  std::error_code unknown;
  return entry.find_first_of("*?[") != std::string::npos &&
         !std::filesystem::exists(PathOf(entry), unknown);
}

std::vector<ListedFile> FileList::Expand(bool strict) const {
  std::set<std::filesystem::path> listed;
  for (const std::string& entry : entries) listed.insert(NormalPath(PathOf(entry)));
  std::vector<ListedFile> files;
  const auto add = [&](std::filesystem::path path, const std::string& name) {
    files.push_back({std::move(path), std::filesystem::path(name).lexically_normal()});
  };
  for (const std::string& entry : entries) {
    if (!IsGlob(entry)) {
      add(PathOf(entry), entry);
      continue;
    }
    for (const std::string& name : Match(*this, entry, strict)) {
      if (listed.insert(NormalPath(folder / name)).second) add(folder / name, name);
    }
  }
  return files;
}

}  // namespace tailrace
