#include "sink/file_type.h"

#include "base/fail.h"
#include "config/fields.h"
#include "sink/line_style.h"
#include "sink/rewriting_sink.h"

namespace tailrace {
namespace {

class FileType final : public SinkType {
 public:
  explicit FileType(PathTemplate path = {}) : path_(std::move(path)) {}

  void Declare(config::Options& options) override {
    options.Optional("path",
                     {"path", "-",
                      [this](const config::Node& node) {
                        path_ = PathTemplate(config::ReadPath(node), node.document().Resolve({}));
                      }},
                     "The file to write. `-` is standard output. It may hold `{table}`, `{shard}` "
                     "and `{topic}`.");
  }

  [[nodiscard]] Traits traits() const override {
    Traits traits{.names_shard = path_.name().Has(NameTemplate::Name::kShard),
                  .names_topic = path_.name().Has(NameTemplate::Name::kTopic),
                  .names_table = path_.name().Has(NameTemplate::Name::kTable),
                  .best = Guarantee::kCutBack};
    if (!path_.name().is_fixed()) return traits;
    traits.file = SomeFile();
    std::error_code ignored;  // Opening reports it.
    if (traits.file == "-" || std::filesystem::is_other(traits.file, ignored)) {
      traits.best = Guarantee::kAtLeastOnce;
    }
    return traits;
  }

  [[nodiscard]] bool CanWrite(const std::filesystem::path& file) const override {
    return path_.CanGive(file);
  }

  [[nodiscard]] std::unique_ptr<Sink> Open(const SinkContext& context) const override {
    if (const auto ending = SomeFile().extension(); ending == ".gz" || ending == ".zst") {
      context.runtime.monitor.Warn(
          fmt::format("the sink's path ends with {}, but it writes plain text. To compress it, "
                      "write to `-` and "
                      "pipe that",
                      ending.string()));
    }
    auto files = std::make_unique<FileSink>(path_, context);
    if (context.style == nullptr) return files;
    if (context.style->compact) return CompactingSink(std::move(files));
    if (context.style->csv) return CsvSink(std::move(files), *context.style);
    return FramingSink(std::move(files), *context.style);
  }

  [[nodiscard]] std::filesystem::path SomeFile() const { return path_.Expand({}, kNoShard).path; }

 private:
  PathTemplate path_;
};

}  // namespace

extern const SinkKind kFileSink = {
    "file", "Writes lines to a file, several files or a pipe.",
    []() -> std::unique_ptr<SinkType> { return std::make_unique<FileType>(); }};

std::filesystem::path SomeFileOf(const SinkType& sink) {
  const auto* files = dynamic_cast<const FileType*>(&sink);
  return files != nullptr ? files->SomeFile() : "-";
}

std::unique_ptr<SinkType> FileSinkAt(std::string_view path) {
  if (path.empty()) Fail("the path is empty");
  return std::make_unique<FileType>(PathTemplate(path, {}));
}

}  // namespace tailrace
