#include "pipeline/settings.h"

#include <sched.h>

#include <algorithm>

#include "base/fail.h"
#include "config/fields.h"
#include "pipeline/foresight.h"

namespace tailrace {
namespace {

using config::Field;
using config::Node;

Field FormatChoice(const Format*& target) {
  std::vector<std::pair<std::string_view, const Format*>> choices;
  choices.reserve(kFormats.size());
  for (const Format* format : kFormats) choices.emplace_back(format->name, format);
  return config::Choice(target, choices);
}

Field FramingChoice(Framing& target) {
  return config::Choice(target, {{"value", Framing::kValue}, {"record", Framing::kRecord}});
}

std::string ReadPath(const Node& node) {
  std::string path = node.Text();
  if (path.empty() || path.find('\0') != std::string::npos) Fail("expected a path, or \"-\"");
  return path;
}

void ReadPinning(const Node& node, Pinning& pinning) {
  if (node.is_list()) {
    pinning.mode = Pinning::Mode::kAlways;
    config::Each("", [&](const Node& cpu) {
      pinning.cpus.push_back(config::ReadInteger(cpu, 0, CPU_SETSIZE - 1));
    }).read(node);
  } else if (node.Text() != "auto") {
    bool pin = false;
    config::Flag(pin).read(node);
    pinning.mode = pin ? Pinning::Mode::kAlways : Pinning::Mode::kNever;
  }
}

}  // namespace

void SourceSettings::Declare(config::Options& options) {
  options.Optional("type", config::Choice(is_file, {{"file", true}}), "The kind of source.");
  options.Optional("path",
                   {"path", "-",
                    [this](const Node& node) {
                      path = ReadPath(node);
                      if (path != "-") path = node.document().Resolve(path);
                    }},
                   "The file or named pipe to read. `-` is standard input.");
  options.Optional("format", FormatChoice(feed.format), "What the messages are.");
  options.Optional("framing", FramingChoice(feed.framing), "How a line holds a message.");
  options.Optional("table", config::NonEmptyText(feed.table),
                   "The table of messages that do not name theirs. For `json`, it defaults to "
                   "`events`.");
  options.Optional(
      "tables", {"map of pattern to map", "", [this](const Node& node) { feed.tables.Read(node); }},
      "What the feed does not say of its tables, by their source names.");
  options.Optional("keep", config::Texts(keep),
                   "Undocumented members and headers to keep although the pipeline hides data, "
                   "such as `trace_id` or `source.region`.");
  options.Optional("placeholder", config::NonEmptyText(placeholder),
                   "The connector's `unavailable.value.placeholder`.");
}

void SinkSettings::Declare(config::Options& options) {
  options.Optional("type", config::Choice(is_file, {{"file", true}}), "The kind of sink.");
  options.Optional("path",
                   {"path", "-",
                    [this](const Node& node) {
                      path = PathTemplate(ReadPath(node), node.document().Resolve({}));
                      path_place = node.place();
                    }},
                   "The file to replace. `-` is standard output. It may hold `{table}`, `{shard}` "
                   "and `{topic}`.");
  options.Optional("format", FormatChoice(format), "The source's format.");
  options.Optional("framing", FramingChoice(framing), "How a line holds a message.");
  options.Optional("on_truncate",
                   config::Choice(on_truncate, {{"stop", OnTruncate::kStop},
                                                {"skip", OnTruncate::kSkip},
                                                {"send", OnTruncate::kSend}}),
                   "What to do with the truncate of a table that shares its output name.");
}

void Limits::Declare(config::Options& options) {
  options.Optional("message_bytes", config::Integer(message_bytes, 1, size_t{1} << 30),
                   "The longest message.");
  options.Optional("chunk_bytes", config::Integer(chunk_bytes, 64, size_t{16} << 20),
                   "How much input a worker takes at once. The default fits a core's L2 cache.");
  options.Optional("subtables", config::Integer(subtables, 1, 100'000'000),
                   "The most subtables that `split` may make, over all tables.");
  options.Optional("open_files", config::Integer(open_files, 1, 1'000'000),
                   "The most output files open at once. Others are closed and opened again.");
}

void Settings::Declare(config::Options& options) {
  options.Optional("source", config::Section(source), "Where the feed comes from.");
  options.Optional("transforms", {"list", "", [this](const Node& node) { chain.Read(node); }},
                   "The steps, which apply in this order.");
  options.Optional("sink", config::Section(sink), "Where the result goes.");
  options.Optional("limits", config::Section(limits), "Bounds on the input and on resources.");
  options.Optional("workers", config::Integer(workers, 1, Limits::kMostWorkers),
                   "Worker threads. Without it, one for each CPU that the affinity mask and the "
                   "cgroup quota allow.");
  options.Optional(
      "pin",
      {"`auto`, boolean, or CPUs", "auto", [this](const Node& n) { ReadPinning(n, pinning); }},
      "`auto` pins workers when there is one for each allowed CPU and no smaller quota.");
}

void Settings::Load(config::Document& document) {
  const Node root = document.Load();
  if (root.is_null()) {
    Fail<ConfigError>("{}: the file is empty. A pipeline has a source, transforms and a sink",
                      document.path().string());
  }
  config::Options options;
  Declare(options);
  // What spans sections can be judged only once each of them is right.
  if (options.Read(root)) {
    if (sink.format != nullptr && sink.format != source.feed.format) {
      options.Report("sink", "the sink's format must be the source's; formats are not converted");
    }
    try {
      CheckPath(sink.path);
    } catch (const Error& error) {
      document.Report(sink.path_place, error.what());
    }
    ReportCertainProblems(chain, source.feed, document);
  }
  document.ThrowMistakes();
}

void Settings::CheckPath(const PathTemplate& path) const {
  if (source.feed.framing == Framing::kRecord) return;
  if (path.Has(PathTemplate::Name::kTopic)) {
    Fail("the path holds {{topic}}, but only a source with framing: record has topics");
  }
  const auto shards = [](const Chain::Link& link) { return link.kind->name == "shard"; };
  if (path.Has(PathTemplate::Name::kShard) && std::ranges::none_of(chain.links(), shards)) {
    Fail("the path holds {{shard}}, but the pipeline has no `shard` step");
  }
}

}  // namespace tailrace
