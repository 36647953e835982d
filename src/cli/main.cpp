#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <optional>
#include <string>

#include "base/fail.h"
#include "cli/log.h"
#include "cli/progress_bar.h"
#include "cli/render.h"
#include "tailrace/pipeline.h"
#include "tailrace/stage.h"

namespace tailrace::cli {
namespace {

enum ExitStatus : uint8_t { kDone = 0, kFailed = 1, kMistake = 2 };

constexpr const char* kMapperName = "tailrace-map";

void Print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) == EOF || std::fflush(stdout) == EOF) {
    Fail("cannot write to standard output: {}", SystemCause());
  }
}

// While it lives, SIGTERM or SIGINT stops the work. A second one ends the process at once.
template <typename Work>
class DrainOnSignal {
 public:
  explicit DrainOnSignal(Work& work) {
    target = &work;
    struct sigaction action = {};
    action.sa_handler = [](int /*signal*/) {
      ++handlers;
      signalled = true;
      if (Work* running = target.load()) running->Stop();
      --handlers;
    };
    action.sa_flags = SA_RESETHAND;
    for (const int signal : {SIGTERM, SIGINT}) ::sigaction(signal, &action, nullptr);
  }
  DrainOnSignal(const DrainOnSignal&) = delete;
  DrainOnSignal& operator=(const DrainOnSignal&) = delete;
  ~DrainOnSignal() {
    target = nullptr;
    while (handlers > 0) ::sched_yield();  // One on another thread may still use it.
  }

  [[nodiscard]] static bool drained() { return signalled; }

 private:
  static inline std::atomic<bool> signalled = false;
  static inline std::atomic<Work*> target = nullptr;
  static inline std::atomic<int> handlers = 0;
};

// Turns what `command` throws into a message and a status.
template <typename Command>
ExitStatus Reporting(const Log& log, const Command& command) {
  try {
    return command();
  } catch (const ConfigError& error) {
    log.End(error.what(), "");
    return kMistake;
  } catch (const std::exception& error) {
    log.End(error.what(), "error: ");
    return kFailed;
  }
}

Summary RunWithProgress(Pipeline& pipeline, RunOptions options, bool quiet) {
  ProgressBar bar;
  const bool shares_terminal = ::isatty(STDOUT_FILENO) == 1 && pipeline.WritesToStdout(options);
  if (!quiet && ::isatty(STDERR_FILENO) == 1 && !shares_terminal &&
      pipeline.log_format() == LogFormat::kText) {
    options.on_progress = [&](const Progress& progress) { bar.Show(progress); };
  }
  const Log log(pipeline.log_format());
  options.on_log = [&](LogLevel level, std::string_view text) {
    if (quiet && level == LogLevel::kInfo) return;
    bar.Interrupt([&] { log.Write(level, text); });
  };
  return pipeline.Run(options);
}

ExitStatus Run(const std::string& file, const RunOptions& options, bool quiet) {
  Pipeline pipeline(file);
  const DrainOnSignal drain(pipeline);
  const Log log(pipeline.log_format());
  return Reporting(log, [&] {
    const Summary summary = RunWithProgress(pipeline, options, quiet);
    if (summary.error) log.End(*summary.error, "error: ");
    if (!quiet) log.End(summary);
    if (quiet && !summary.error) {
      for (const std::string& rule : summary.unmatched_rules) log.Write(LogLevel::kWarning, rule);
    }
    return summary.error ? kFailed : kDone;
  });
}

ExitStatus Check(const std::string& file, const std::vector<std::string>& samples) {
  Pipeline pipeline(file);
  Print(Warnings(pipeline.warnings()));
  const std::optional<CheckReport> report =
      samples.empty() ? pipeline.CheckSource() : pipeline.Check(samples);
  if (!report) {
    Tell(fmt::format("{}: no mistakes. Add -i SAMPLE to see the plan for each table.\n", file));
    return kDone;
  }
  for (const TableReport& table : report->tables) Print(Render(table) + '\n');
  Print(Warnings(report->summary.warnings) + Remarks(report->summary));
  for (const std::string& error : report->errors) Tell(fmt::format("error: {}\n", error));
  if (!report->errors.empty()) return report->from_catalog ? kMistake : kFailed;
  Tell(report->from_catalog
           ? fmt::format("{}: no mistakes, and the steps fit each of the source's tables.\n", file)
           : fmt::format("{}: no mistakes, and the sample's {} events all pass.\n", file,
                         Count(report->summary.totals.events_in)));
  return kDone;
}

ExitStatus Stage(const std::string& file, const std::vector<std::string>& command, bool quiet) {
  StagedJob job(file);
  const DrainOnSignal drain(job);
  const Log log(LogFormat::kText);
  const StageSummary summary = job.Run(command, [&](LogLevel level, std::string_view text) {
    if (!quiet || level != LogLevel::kInfo) log.Write(level, text);
  });
  if (summary.error) log.End(*summary.error, "error: ");
  if (!quiet) Tell(Render(summary));
  return summary.error ? kFailed : kDone;
}

// Its arguments and statuses are those of meltano-map-transform.
class MapCommand {
 public:
  static constexpr const char* kHelp = "Apply Meltano's stream maps to Singer messages";

  explicit MapCommand(CLI::App& app) {
    app.set_version_flag("--version", "tailrace-map " TAILRACE_VERSION);
    app.add_option("--config", configs_,
                   "A JSON file of settings, or ENV for the environment; may be repeated")
        ->type_name("FILE")
        ->allow_extra_args(false);
    app.add_option("--input", input_, "Read this file instead of standard input")
        ->type_name("FILE")
        ->take_last()
        ->check((CLI::ExistingFile | CLI::IsMember({"-"})).description(""));
    app.add_flag("--about", about_, "Describe the mapper and its settings");
    app.add_option("--format", format_, "The form of --about")
        ->type_name("")
        ->transform(CLI::IsMember({"json", "markdown"}, CLI::ignore_case));
  }

  [[nodiscard]] ExitStatus Run() const {
    if (about_) {
      const AboutFormat named = format_ == "json" ? AboutFormat::kJson : AboutFormat::kMarkdown;
      Print(AboutMapper(format_.empty() ? AboutFormat::kText : named, TAILRACE_VERSION));
      return kDone;
    }
    const SingerLogging logging;
    const Log log(logging.format);
    return Reporting(log, [&] { return Map(log, logging.least); }) == kDone ? kDone : kFailed;
  }

 private:
  [[nodiscard]] ExitStatus Map(const Log& log, LogLevel least) const {
    MapperConfig config{{configs_.begin(), configs_.end()}};
    config.environment = std::erase(config.files, "ENV") > 0;
    Pipeline pipeline(config);
    const DrainOnSignal drain(pipeline);
    RunOptions options;
    if (input_ != "-") options.inputs = {input_};
    options.on_log = [&](LogLevel level, std::string_view text) {
      if (level >= least) log.Write(level, text);
    };
    Summary summary = pipeline.Run(options);
    // Whoever reads the output must not take it for the whole stream.
    if (!summary.error && DrainOnSignal<Pipeline>::drained())
      summary.error = "a signal stopped the run";
    if (summary.error) {
      log.End(*summary.error, "error: ");
      return kFailed;
    }
    for (const std::string& rule : summary.unmatched_rules)
      options.on_log(LogLevel::kWarning, rule);
    options.on_log(LogLevel::kInfo, Headline(summary));
    return kDone;
  }

  std::vector<std::string> configs_;
  std::string input_ = "-";
  bool about_ = false;
  std::string format_;
};

// The status to end with, if the arguments are wrong or only ask for help or the version.
std::optional<ExitStatus> Parse(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (argc == 1) Tell(app.help());
    return argc > 1 && app.exit(error) == 0 ? kDone : kMistake;
  }
}

// Meltano gives a plugin no arguments but its own, so the program's name has to choose.
ExitStatus MapperMain(int argc, char** argv) {
  CLI::App app(MapCommand::kHelp, kMapperName);
  MapCommand map(app);  // NOLINT(misc-const-correctness): parsing writes to it.
  if (const std::optional<ExitStatus> status = Parse(app, argc, argv)) return *status;
  return map.Run();
}

ExitStatus Main(int argc, char** argv) {
  if (argc > 0 && std::filesystem::path(argv[0]).filename() == kMapperName) {
    return MapperMain(argc, argv);
  }
  CLI::App app(
      "Transforms a change feed: which tables, rows and columns leave a database, in what "
      "form and on which shard.",
      "tailrace");
  app.set_version_flag("--version", "tailrace " TAILRACE_VERSION);
  app.require_subcommand(1);
  std::string file;
  RunOptions options;
  bool quiet = false;

  CLI::App* run = app.add_subcommand("run", "Run a pipeline");
  run->add_option("PIPELINE", file, "The pipeline's YAML file")->required()->type_name("");
  run->add_option("-i,--input", options.inputs,
                  "Read this file or glob instead; - is standard input; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
  run->add_option("-o,--output", options.output, "Write this file instead; - is standard output")
      ->type_name("FILE");
  run->add_option("--workers", options.workers, "Worker threads (default: one for each CPU)")
      ->type_name("N");
  run->add_flag("-q,--quiet", quiet, "Show only warnings and errors");
  run->add_option("--skip", options.skip,
                  "Pass over the bad message at this position; may be repeated")
      ->type_name("POSITION")
      ->allow_extra_args(false);
  std::vector<std::string> tables;
  const CLI::Option* snapshot =
      run->add_option("--snapshot", tables, "Copy these tables anew, or all if none is named")
          ->type_name("[TABLE]")
          ->expected(0, CLI::detail::expected_max_vector_size);
  run->add_flag("--accept-changes", options.accept_changes,
                "Go on although the rules or the output files have changed since the checkpoint");
  run->add_flag("--catch-up", options.catch_up, "End once what the source holds now is delivered");

  CLI::App* check = app.add_subcommand("check", "Report a pipeline's mistakes, and show its plan");
  check->add_option("PIPELINE", file, "The pipeline's YAML file")->required()->type_name("");
  check
      ->add_option("-i,--input", options.inputs,
                   "Plan the tables in this sample of the feed; may be repeated")
      ->type_name("SAMPLE")
      ->allow_extra_args(false);

  CLI::App* map = app.add_subcommand("map", MapCommand::kHelp);
  MapCommand mapper(*map);  // NOLINT(misc-const-correctness): parsing writes to it.

  CLI::App* stage =
      app.add_subcommand("stage", "Run a command on a copy of stored tables, and load its outputs");
  stage->add_option("JOB", file, "The job's YAML or JSON file")->required()->type_name("");
  stage->footer("The command and its arguments come last: tailrace stage JOB -- COMMAND...");
  stage->add_flag("-q,--quiet", quiet, "Show only warnings and errors");

  // The parser would take an argument such as [a,b] for a list.
  std::vector<std::string> command;
  if (argc > 1 && argv[1] == stage->get_name()) {
    char** const end = argv + argc;
    char** const dashes = std::find(argv, end, std::string_view("--"));
    if (dashes != end) command.assign(dashes + 1, end);
    argc = static_cast<int>(dashes - argv);
  }

  std::string page = "options";
  app.add_subcommand("reference", "Print the reference page of all options or functions")
      ->add_option("PAGE", page)
      ->check(CLI::IsMember({"options", "functions"}));

  if (const std::optional<ExitStatus> status = Parse(app, argc, argv)) return *status;
  std::erase(tables, "");
  if (snapshot->count() > 0) options.snapshot = tables;
  if (run->parsed()) return Run(file, options, quiet);
  if (check->parsed()) return Check(file, options.inputs);
  if (stage->parsed()) return Stage(file, command, quiet);
  if (map->parsed()) return mapper.Run();
  Print(page == "options" ? Pipeline::Reference() : Pipeline::FunctionReference());
  return kDone;
}

}  // namespace
}  // namespace tailrace::cli

int main(int argc, char** argv) {
  // A closed pipe or a file size limit is then a failed write, which gets a message.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  using tailrace::cli::Log;
  return tailrace::cli::Reporting(Log(tailrace::LogFormat::kText),
                                  [&] { return tailrace::cli::Main(argc, argv); });
}
