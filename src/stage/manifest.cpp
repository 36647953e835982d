#include "stage/manifest.h"

#include <algorithm>

#include "base/names.h"

namespace tailrace::stage {

std::optional<std::string> ReadLeft(const Run& run, const std::string& name) {
  if (run.folder.KindOf(name) == Folder::Kind::kMissing) return std::nullopt;
  return config::ReadWholeFile(run.folder.PathOfFile(name));
}

void ReadManifest(const Run& run, const std::string& output, config::Options& options,
                  const std::function<void()>& validate) {
  const std::string name = output + std::string(kManifestEnding);
  std::optional<std::string> text = ReadLeft(run, name);
  if (!text) return;
  config::Document document(name, std::move(*text));
  const config::Node root = document.Load();
  // As PHP writes an empty object.
  const bool is_empty = root.is_list() && root.Items().empty();
  if (!is_empty && options.Read(root) && validate) validate();
  document.ThrowMistakes();
  for (const std::string& warning : document.warnings()) run.runtime.monitor.Warn(warning);
}

std::vector<std::string> Undeclared(const Run& run, const std::string& place,
                                    const std::vector<std::string>& declared) {
  const std::vector<std::string> names = run.folder.List(place);
  std::vector<std::string> undeclared;
  for (const std::string& name : names) {
    const bool is_manifest = name.ends_with(kManifestEnding);
    const std::string output =
        name.substr(0, name.size() - (is_manifest ? kManifestEnding.size() : 0));
    if (std::ranges::count(declared, output) > 0) continue;
    const std::string quoted = Quoted(fmt::format("{}/{}", place, name));
    if (!is_manifest && run.job.loads_undeclared) {
      CheckPlainName(name);
      undeclared.push_back(name);
    } else if (!is_manifest) {
      run.runtime.monitor.Warn(fmt::format("{} is not in storage.output, and is dropped", quoted));
    } else if (!std::ranges::binary_search(names, output)) {
      Fail("the manifest {} has no data file", quoted);
    }
  }
  return undeclared;
}

}  // namespace tailrace::stage
