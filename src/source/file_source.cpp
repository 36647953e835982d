#include "source/file_source.h"

#include "base/fail.h"
#include "base/names.h"
#include "config/fields.h"
#include "source/codecs.h"
#include "source/follow_source.h"
#include "source/input_file.h"
#include "source/list_source.h"

namespace tailrace {
namespace {

std::string ReadEncoding(const config::Node& node) {
  std::string name = node.Text();
  if (EqualIgnoringCase(name, "UTF-8") || EqualIgnoringCase(name, "UTF8")) return {};
  // To iconv, an empty name is the locale's, and a slash brings options.
  if (name.empty() || name.find('/') != std::string::npos) Fail("expected the name of an encoding");
  std::ignore = TextCodec(name);
  return name;
}

class FileType final : public SourceType {
 public:
  explicit FileType(std::vector<std::string> paths = {"-"}, Dialect dialect = {})
      : list_{{}, std::move(paths)}, dialect_(std::move(dialect)) {}

  void Declare(config::Options& options) override {
    options.Optional("path",
                     {"paths", "-",
                      [this](const config::Node& node) {
                        list_ = {node.document().Resolve({})};
                        config::Each("", [this](const config::Node& item) {
                          list_.entries.push_back(config::ReadPath(item));
                        }).read(node);
                      }},
                     "The files, globs or named pipes to read, in order. `-` is standard input.");
    options.Optional("follow", config::Flag(follow_),
                     "Waits for more lines at the file's end, and goes on across rotation.");
    options.Optional("rotation_wait_ms", config::Integer(rotation_wait_ms_, 0, 3'600'000),
                     "How long a rotated file must be quiet before the next one is read.");
    DeclareDialect(options);
  }

  void Validate(const config::Options& options) override {
    if (!follow_) {
      if (options.Given("rotation_wait_ms")) {
        options.Report("rotation_wait_ms", "rotation_wait_ms needs follow: true");
      }
    } else if (has_stream()) {
      options.Report("follow",
                     "only a regular file can be followed. A pipe is read until it closes");
    } else if (!list_.is_one_file()) {
      options.Report("follow",
                     "only one file can be followed, and not a list or a glob. Its rotated files "
                     "are found by their names");
    } else if (!dialect_.encoding.empty()) {
      options.Report("follow", "only a file in UTF-8 can be followed");
    }
  }

  [[nodiscard]] Traits traits() const override {
    return {.can_resume = !has_stream(),
            .file = list_.entries.empty() ? "-" : list_.PathOf(list_.entries.front()),
            .follows = follow_,
            .separator = dialect_.separator != 0 ? dialect_.separator : ','};
  }

  [[nodiscard]] std::vector<std::filesystem::path> Files() const override {
    std::vector<std::filesystem::path> paths;
    for (ListedFile& file : list_.Expand(/*strict=*/false)) paths.push_back(std::move(file.path));
    return paths;
  }

  [[nodiscard]] std::unique_ptr<Source> Open(const SourceContext& context) const override {
    const std::filesystem::path first = list_.PathOf(list_.entries.front());
    if (follow_) return FollowFile(first, std::chrono::milliseconds(rotation_wait_ms_), context);
    if (!list_.is_one_file() || ListedPosition::IsList(context.saved)) {
      return ReadFiles(list_.Expand(/*strict=*/true), dialect_, context);
    }
    InputFile input = InputFile::Open(first, dialect_);
    input.position = FilePosition::Parse(context.saved);
    return ReadFile(std::move(input), context);
  }

  [[nodiscard]] const FileList& list() const { return list_; }
  [[nodiscard]] const Dialect& dialect() const { return dialect_; }

 private:
  void DeclareDialect(config::Options& options) {
    using enum Dialect::EmptyRows;
    options.Optional(
        "encoding",
        {"text", "UTF-8",
         [this](const config::Node& node) { dialect_.encoding = ReadEncoding(node); }},
        "The files' encoding, as `iconv -l` names it, such as `windows-1252` or `UTF-16`.");
    options.Optional(
        "separator",
        {"character", ",",
         [this](const config::Node& node) { dialect_.separator = ReadSeparator(node); }},
        "What separates the fields of [CSV](csv.md). It may be `tab`.");
    options.Optional("skip_lines", config::Integer(dialect_.skip_lines, 0, 1'000'000),
                     "The lines above the header of each CSV file.");
    options.Optional(
        "empty_rows",
        config::Choice(dialect_.empty_rows, {{"auto", kAuto}, {"skip", kSkip}, {"keep", kKeep}}),
        "Whether a CSV record of empty fields is a row of NULLs. `auto` skips it, but refuses an "
        "empty line in a file of one column.");
  }

  [[nodiscard]] bool has_stream() const {
    return std::ranges::any_of(list_.entries, [this](const std::string& entry) {
      std::error_code unknown;
      return entry == "-" || std::filesystem::is_other(list_.PathOf(entry), unknown);
    });
  }

  FileList list_;
  Dialect dialect_;
  bool follow_ = false;
  uint32_t rotation_wait_ms_ = 2000;
};

}  // namespace

char ReadSeparator(const config::Node& node) {
  const std::string text = node.Text();
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() != 1 || !MaySeparate(text.front())) {
    Fail("expected `tab`, or one ASCII character that is no quote, backslash or line end");
  }
  return text.front();
}

extern const SourceKind kFileSource = {
    "file", "Reads files or pipes, compressed or not. See [Files](files.md).",
    []() -> std::unique_ptr<SourceType> { return std::make_unique<FileType>(); }};

bool HasGlobFor(const SourceType& source, const std::filesystem::path& path) {
  const auto* files = dynamic_cast<const FileType*>(&source);
  return files != nullptr && files->list().Matches(path);
}

std::unique_ptr<SourceType> FileSourceAt(std::vector<std::string> paths, const SourceType& own) {
  const auto* files = dynamic_cast<const FileType*>(&own);
  return std::make_unique<FileType>(std::move(paths),
                                    files != nullptr ? files->dialect() : Dialect());
}

}  // namespace tailrace
