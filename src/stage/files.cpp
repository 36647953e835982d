#include "stage/files.h"

#include <algorithm>
#include <set>

#include "base/names.h"
#include "stage/manifest.h"

namespace tailrace::stage {
namespace {

std::vector<const StoredFile*> Select(const Run& run, const InputFiles& input,
                                      const std::vector<StoredFile>& stored, const Memory& memory) {
  const int64_t taken = input.adaptive ? memory.Taken(input.Identity()).value_or(0) : 0;
  std::vector<const StoredFile*> files;
  for (const StoredFile& file : stored) {
    const bool is_old =
        input.changed_since && file.created < input.changed_since->Resolve(run.start).Micros();
    if (input.Selects(file) && file.id > taken && !is_old) files.push_back(&file);
  }
  for (const int64_t id : input.ids) {
    if (std::ranges::count(files, id, &StoredFile::id) == 0) {
      Fail<ConfigError>("{} has no file with the id {}", run.job.files.string(), id);
    }
  }
  // The mark must not pass a file that is left out.
  if (!input.adaptive) std::ranges::reverse(files);
  if (input.limit != 0 && files.size() > input.limit) files.resize(input.limit);
  return files;
}

void Stage(const Run& run, const StoredFile& file) {
  run.CheckStop();
  const std::string name = fmt::format("in/files/{}_{}", file.id, file.name);
  CopyFile(file.path, run.folder.path() / name);
  JsonObject manifest = file.Describe();
  manifest.Number("size_bytes", static_cast<int64_t>(file_size(run.folder.path() / name)));
  manifest.Raw("max_age_days", "null");
  for (const char* flag : {"is_public", "is_encrypted", "is_sliced"}) manifest.Flag(flag, false);
  run.folder.Write(name + std::string(kManifestEnding), manifest.json() + '\n');
}

}  // namespace

FileChanges StageFiles(const Run& run, const std::vector<StoredFile>& stored, Memory& memory) {
  FileChanges changes;
  std::set<int64_t> staged;
  for (const InputFiles& input : run.job.input_files) {
    const std::vector<const StoredFile*> files = Select(run, input, stored, memory);
    for (const StoredFile* file : files) {
      if (staged.insert(file->id).second) Stage(run, *file);
      if (!input.processed_tags.empty()) AddTags(input.processed_tags, changes.new_tags[file->id]);
    }
    if (!input.adaptive) continue;
    const std::string identity = input.Identity();
    memory.Reach(identity, files.empty() ? memory.Taken(identity).value_or(0) : files.back()->id);
  }
  run.summary.files_in = staged.size();
  return changes;
}

void CollectFiles(const Run& run, FileChanges& changes) {
  std::vector<OutputFile> outputs = run.job.output_files;
  std::vector<std::string> declared(outputs.size());
  std::ranges::transform(outputs, declared.begin(), &OutputFile::source);
  for (std::string& name : Undeclared(run, "out/files", declared))
    outputs.push_back({std::move(name)});
  for (OutputFile& output : outputs) {
    const std::string name = "out/files/" + output.source;
    if (run.folder.KindOf(name) == Folder::Kind::kMissing) {
      Fail("File sources not found: {}", Quoted(output.source));
    }
    if (run.job.files.empty()) Fail("to store {}, the job needs the key \"files\"", Quoted(name));
    if (!output.tags) {
      config::Options options;
      output.DeclareForManifest(options);
      ReadManifest(run, name, options);
    }
    changes.additions.push_back({run.folder.PathOfFile(name), output.tags.value_or(Tags())});
  }
}

}  // namespace tailrace::stage
