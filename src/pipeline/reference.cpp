#include <fmt/core.h>

#include "expr/reference.h"
#include "pipeline/settings.h"
#include "stage/job.h"
#include "tailrace/pipeline.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

constexpr std::string_view kIntroduction = R"(# Configuration reference

`tailrace reference` prints this page from the options' declarations.

- An unknown key or a repeated key is an error.
- Any single value may be `{env: NAME}` or `{file: PATH}`. Line ends at the end of such a file are not part of the value.
- Paths are relative to the pipeline file.
- *Patterns* are RE2 and must match the whole name. *Names* are exact. Each is one value or a list.
)";

template <typename Declare>
std::string Section(std::string_view heading, std::string_view help, const Declare& declare) {
  config::Options options;
  declare(options);
  return fmt::format("\n{}\n{}{}{}", heading, help.empty() ? "" : fmt::format("\n{}\n", help),
                     options.empty() ? "" : "\n", options.empty() ? "" : options.MarkdownTable());
}

template <typename T>
std::string Section(std::string_view heading, std::string_view help = {}) {
  T defaults;
  return Section(heading, help, [&](config::Options& options) { defaults.Declare(options); });
}

template <typename Kinds>
std::string KindSections(const Kinds& kinds, std::string_view noun = {}) {
  std::string sections;
  for (const auto* kind : kinds) {
    const auto made = kind->make();
    sections += Section(fmt::format("### `{}`{}{}", kind->name, noun.empty() ? "" : " ", noun),
                        kind->help, [&](config::Options& options) { made->Declare(options); });
  }
  return sections;
}

std::string JobSections() {
  stage::Job job;
  return Section<stage::Job>("## A job of `tailrace stage`", "See [Staged jobs](stage.md).") +
         Section("### `storage.input`", "", [&](auto& options) { job.DeclareInput(options); }) +
         Section<stage::InputTable>("### An entry of `storage.input.tables`") +
         Section<stage::InputFiles>("### An entry of `storage.input.files`") +
         Section("### `storage.output`", "", [&](auto& options) { job.DeclareOutput(options); }) +
         Section<stage::OutputTable>("### An entry of `storage.output.tables`") +
         Section<stage::OutputColumn>("### An entry of `schema`") +
         Section<stage::OutputFile>("### An entry of `storage.output.files`");
}

}  // namespace

std::string Pipeline::Reference() {
  std::string page(kIntroduction);
  page += Section<Settings>("## Top level");
  page += Section<SourceSettings>("## `source`");
  page += Section<TableHints>(
      "### An entry of `source.tables`",
      "Every entry that matches a table applies. Where they disagree, a plain name wins over a "
      "pattern, and then the first listed.");
  page += KindSections(kSourceKinds, "source");
  page += Section<SinkSettings>("## `sink`");
  page += KindSections(kSinkKinds, "sink");
  page += Section<ErrorSettings>("## `on_error`");
  page += Section<MetricsSettings>("## `metrics`");
  page += Section<Limits>("## `limits`");
  Chain::Link link{};
  page += Section("## `transforms`", "Every step but `rename` takes these keys.",
                  [&](config::Options& options) { link.DeclareSelection(options); });
  return page + KindSections(kStepKinds) + JobSections();
}

std::string Pipeline::FunctionReference() { return expr::FunctionReference(); }

}  // namespace tailrace
