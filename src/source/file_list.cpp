#include "source/file_list.h"

#include <fnmatch.h>
#include <glob.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <set>
#include <span>

#include "base/bytes.h"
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

// Each run of digits gets one width, so that bytes put numbers in order.
std::string WithWideNumbers(std::string_view name) {
  constexpr size_t kLongestName = 255;
  std::string wide;
  while (!name.empty()) {
    const size_t digits = std::ranges::find_if_not(name, IsDigit) - name.begin();
    if (digits > 0) wide.append(kLongestName - std::min(digits, kLongestName), '0');
    const std::string_view run = name.substr(0, std::max<size_t>(digits, 1));
    wide += run;
    name.remove_prefix(run.size());
  }
  return wide;
}

// Names that differ only in hexadecimal digits are in order by their bytes.
void Sort(std::vector<std::string>& names) {
  std::ranges::sort(names);
  const auto is_alike = [&](const std::string& name) {
    return std::ranges::equal(name, names.front(), [](uint8_t a, uint8_t b) {
      return a == b || (std::isxdigit(a) != 0 && std::isxdigit(b) != 0);
    });
  };
  if (!std::ranges::all_of(names, is_alike)) std::ranges::stable_sort(names, {}, WithWideNumbers);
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

bool FileList::Matches(const std::filesystem::path& path) const {
  return std::ranges::any_of(entries, [&](const std::string& entry) {
    if (!IsGlob(entry)) return false;
    const std::filesystem::path base = Literal(NormalPath(folder / ".").string());
    return ::fnmatch(NormalPath(base / entry).c_str(), NormalPath(path).c_str(),
                     FNM_PATHNAME | FNM_PERIOD) == 0;
  });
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
