#include "config/options.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/fail.h"
#include "base/names.h"

namespace tailrace::config {

void Options::Optional(std::string_view name, Field field, std::string_view help) {
  options_.push_back({name, std::move(field), help, false, std::nullopt});
}

void Options::Required(std::string_view name, Field field, std::string_view help) {
  options_.push_back({name, std::move(field), help, true, std::nullopt});
}

bool Options::Read(const Node& map) {
  map_ = map;
  const size_t earlier_mistakes = map.document().mistakes();
  map.Try([&] {
    for (const auto& entry : map.Entries()) {
      entry.first.Try([&] { ReadEntry(entry.first, entry.second); });
    }
    for (const Option& option : options_) {
      if (option.required && !option.given) {
        map.Report(fmt::format("the key \"{}\" is missing. {}", option.name, option.help));
      }
    }
  });
  return map.document().mistakes() == earlier_mistakes;
}

void Options::ReadEntry(const Node& key, const Node& value) {
  const std::string name = key.Text();
  const auto option = std::ranges::find(options_, name, &Option::name);
  if (option == options_.end()) {
    std::vector<std::string_view> known(options_.size());
    std::ranges::transform(options_, known.begin(), &Option::name);
    FailUnknown("key", name, known);
  }
  option->given = key.place();
  try {
    option->field.read(value);
  } catch (const Error& error) {
    value.Report(fmt::format("{}: {}", name, error.what()));
  }
}

const Options::Option& Options::Named(std::string_view name) const {
  return options_.at(std::ranges::find(options_, name, &Option::name) - options_.begin());
}

bool Options::Given(std::string_view name) const { return Named(name).given.has_value(); }

void Options::Report(std::string_view name, std::string cause) const {
  if (map_) map_->document().Report(Named(name).given.value_or(map_->place()), std::move(cause));
}

std::string Options::MarkdownTable() const {
  std::string table = "| Key | Value | Default | Meaning |\n| --- | --- | --- | --- |\n";
  for (const Option& option : options_) {
    const std::string& initial = option.field.initial;
    const std::string fallback = initial.empty() ? "" : fmt::format("`{}`", initial);
    table += fmt::format("| `{}` | {} | {} | {} |\n", option.name, option.field.form,
                         option.required ? "required" : fallback, option.help);
  }
  return table;
}

void FailUnknown(std::string_view what, std::string_view name,
                 const std::vector<std::string_view>& known) {
  const std::string_view printable = PrintableKey(name);
  if (printable != name) {
    Fail("unknown {0} that starts with {1}; a {0} is followed by a colon and a space", what,
         Quoted(printable));
  }
  std::string hint = DidYouMean(name, known);
  if (hint.empty()) hint = fmt::format("; expected one of: {}", fmt::join(known, ", "));
  Fail("unknown {} {}{}", what, Quoted(name), hint);
}

}  // namespace tailrace::config
