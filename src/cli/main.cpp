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

namespace tailrace::cli {
namespace {

enum ExitStatus : uint8_t { kDone = 0, kFailed = 1, kMistake = 2 };

void Print(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) == EOF || std::fflush(stdout) == EOF) {
    Fail("cannot write to standard output: {}", SystemCause());
  }
}

// While it lives, SIGTERM or SIGINT drains the pipeline. A second one ends the process at once.
class DrainOnSignal {
 public:
  explicit DrainOnSignal(Pipeline& pipeline) {
    target = &pipeline;
    struct sigaction action = {};
    action.sa_handler = [](int /*signal*/) {
      ++handlers;
      if (Pipeline* running = target.load()) running->Stop();
      --handlers;
    };
    action.sa_flags = SA_RESETHAND;
    for (const int signal : {SIGTERM, SIGINT}) ::sigaction(signal, &action, nullptr);
  }
  DrainOnSignal(const DrainOnSignal&) = delete;
  DrainOnSignal& operator=(const DrainOnSignal&) = delete;
  ~DrainOnSignal() {
    target = nullptr;
    while (handlers > 0) ::sched_yield();  // One on another thread may still use the pipeline.
  }

 private:
  static inline std::atomic<Pipeline*> target = nullptr;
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

ExitStatus Main(int argc, char** argv) {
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

  app.add_subcommand("reference", "Print the reference page of all options");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (argc == 1) Tell(app.help());
    return argc > 1 && app.exit(error) == 0 ? kDone : kMistake;
  }
  std::erase(tables, "");
  if (snapshot->count() > 0) options.snapshot = tables;
  if (run->parsed()) return Run(file, options, quiet);
  if (check->parsed()) return Check(file, options.inputs);
  Print(Pipeline::Reference());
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
