#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <optional>
#include <string>

#include "base/fail.h"
#include "cli/progress_bar.h"
#include "cli/render.h"
#include "tailrace/pipeline.h"

namespace tailrace::cli {
namespace {

enum ExitStatus : uint8_t { kDone = 0, kFailed = 1, kMistake = 2 };

// Nothing can be done about a failure to write to standard error.
void Tell(const std::string& text) { std::fputs(text.c_str(), stderr); }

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
      if (Pipeline* running = target.load()) running->Stop();
    };
    action.sa_flags = SA_RESETHAND;
    for (const int signal : {SIGTERM, SIGINT}) ::sigaction(signal, &action, nullptr);
  }
  DrainOnSignal(const DrainOnSignal&) = delete;
  DrainOnSignal& operator=(const DrainOnSignal&) = delete;
  ~DrainOnSignal() { target = nullptr; }

 private:
  static inline std::atomic<Pipeline*> target = nullptr;
};

ExitStatus Run(const std::string& file, RunOptions options, bool quiet) {
  Pipeline pipeline(file);
  const DrainOnSignal drain(pipeline);
  Summary summary;
  {
    ProgressBar bar;
    const bool shares_terminal = ::isatty(STDOUT_FILENO) == 1 && pipeline.WritesToStdout(options);
    if (!quiet && ::isatty(STDERR_FILENO) == 1 && !shares_terminal) {
      options.on_progress = [&](const Progress& progress) { bar.Show(progress); };
    }
    summary = pipeline.Run(options);
  }
  if (summary.error) Tell(fmt::format("error: {}\n", *summary.error));
  if (!quiet) Tell(Render(summary));
  return summary.error ? kFailed : kDone;
}

ExitStatus Check(const std::string& file, const std::optional<std::string>& sample) {
  Pipeline pipeline(file);
  if (!sample) {
    Tell(fmt::format("{}: no mistakes. Add -i SAMPLE to see the plan for each table.\n", file));
    return kDone;
  }
  const CheckReport report = pipeline.Check(*sample);
  for (const TableReport& table : report.tables) Print(Render(table) + '\n');
  Print(Remarks(report.summary));
  for (const std::string& error : report.errors) Tell(fmt::format("error: {}\n", error));
  if (!report.errors.empty()) return kFailed;
  Tell(fmt::format("{}: no mistakes, and the sample's {} events all pass.\n", file,
                   Count(report.summary.totals.events_in)));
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
  run->add_option("-i,--input", options.input, "Read this file instead; - is standard input")
      ->type_name("FILE");
  run->add_option("-o,--output", options.output, "Write this file instead; - is standard output")
      ->type_name("FILE");
  run->add_option("--workers", options.workers, "Worker threads (default: one for each CPU)")
      ->type_name("N");
  run->add_flag("-q,--quiet", quiet, "Show no progress and no summary");

  CLI::App* check = app.add_subcommand("check", "Report a pipeline's mistakes, and show its plan");
  check->add_option("PIPELINE", file, "The pipeline's YAML file")->required()->type_name("");
  check->add_option("-i,--input", options.input, "Plan the tables in this sample of the feed")
      ->type_name("SAMPLE");

  app.add_subcommand("reference", "Print the reference page of all options");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (argc == 1) Tell(app.help());
    return argc > 1 && app.exit(error) == 0 ? kDone : kMistake;
  }
  if (run->parsed()) return Run(file, options, quiet);
  if (check->parsed()) return Check(file, options.input);
  Print(Pipeline::Reference());
  return kDone;
}

}  // namespace
}  // namespace tailrace::cli

int main(int argc, char** argv) {
  // A closed pipe or a file size limit is then a failed write, which gets a message.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return tailrace::cli::Main(argc, argv);
  } catch (const tailrace::ConfigError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return tailrace::cli::kMistake;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return tailrace::cli::kFailed;
  }
}
