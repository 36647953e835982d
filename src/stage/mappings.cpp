#include "stage/mappings.h"

#include <algorithm>
#include <limits>

#include "base/fail.h"
#include "base/names.h"
#include "source/syntax.h"
#include "stage/folder.h"

namespace tailrace::stage {
namespace {

using config::Field;
using config::Node;
using config::Options;
using config::UnlessBlank;
using mapping::DeclareHosted;

constexpr uint64_t kLargestNumber = std::numeric_limits<int64_t>::max();

void DeclareAllHosted(std::initializer_list<std::string_view> keys, Options& options) {
  for (const std::string_view key : keys) DeclareHosted(key, options);
}

Field TagList(Tags& target) {
  return UnlessBlank(
      config::Each("names", [&](const Node& tag) { AddTags({tag.Text()}, target); }));
}

Field OptionalFlag(std::optional<bool>& target) {
  return UnlessBlank(
      {"boolean", "", [&](const Node& node) { config::Flag(target.emplace()).read(node); }});
}

// For a flag whose every value holds here.
Field AnyFlag() {
  return UnlessBlank({"boolean", "", [](const Node& node) {
                        bool flag = false;
                        config::Flag(flag).read(node);
                      }});
}

void CheckStagedName(std::string_view name, Staging staging) {
  if (staging == Staging::kCsv) {
    CheckPlainName(name);
  } else if (name.empty() || name.find('\0') != std::string_view::npos ||
             EqualIgnoringCase(name.substr(0, 7), "sqlite_")) {
    Fail("SQLite cannot have a table {}", Quoted(name));
  }
}

Field StagedName(std::string& target, Staging staging) {
  return {"name", "",
          [&target, staging](const Node& node) { CheckStagedName(target = node.Text(), staging); }};
}

char ReadCsvMark(const Node& node) {
  const std::string text = node.Text();
  if (text == R"(\t)") return '\t';
  if (text.size() != 1 || !MaySeparate(text[0])) {
    Fail("expected one ASCII character, which is no line end, double quote or backslash");
  }
  return text[0];
}

void ReadBaseType(const Node& node, std::optional<Cast>& target) {
  std::string type;
  std::string length;
  Options options;
  options.Required("type", config::NonEmptyText(type), "It is a name such as STRING or NUMERIC.");
  options.Optional("length", UnlessBlank(config::Text(length)), "");
  DeclareHosted("default", options);
  if (options.Read(node)) target = Cast::Parse(type, length);
}

bool Has(const Tags& tags, const std::string& tag) {
  return std::ranges::find(tags, tag) != tags.end();
}

}  // namespace

void InputTable::Declare(Options& options) {
  options.Required("source", config::NonEmptyText(source), "The id of a table in the database.");
  options.Optional("destination", UnlessBlank(StagedName(destination, staging)),
                   "The staged file's or table's name. Without it, the id.");
  keys.Declare(options);
  const auto read_load_type = [this](const Node& node) {
    const std::string type = node.Text();
    if (staging != Staging::kSqlite) Fail("this key needs staging: sqlite");
    if (EqualIgnoringCase(type, "CLONE") || EqualIgnoringCase(type, "VIEW")) {
      Fail(
          "only Keboola's hosted service can clone a table or make a view of it. Use COPY, or "
          "read_only_storage_access");
    }
    if (!EqualIgnoringCase(type, "COPY") && !EqualIgnoringCase(type, "AUTO")) {
      Fail("expected COPY or AUTO");
    }
  };
  options.Optional("load_type", UnlessBlank({"`COPY`, `AUTO`", "", read_load_type}),
                   "Both copy. `CLONE` and `VIEW` are refused.");
  options.Optional("overwrite", AnyFlag(), "Either will do, since staging starts empty.");
  options.Optional("keep_internal_timestamp_column", AnyFlag(),
                   "Either will do, since it is for clones. `columns` may name `_timestamp`.");
  DeclareHosted("file_type", options, "csv");
  DeclareAllHosted({"use_view", "source_search", "source_branch_id", "load_strategy"}, options);
}

void InputTable::Validate(const Options& options) {
  const bool has_days = keys.changed_since_text.empty();
  keys.Validate(options);
  if (has_days && keys.changed_since && staging == Staging::kSqlite) {
    options.Report("days", "days is for CSV staging. Use changed_since");
  }
  if (keys.adaptive && keys.limit != 0) {
    options.Report("limit", "with changed_since: adaptive, no run would take the rows past limit");
  }
  if (!destination.empty()) return;
  try {
    CheckStagedName(destination = source, staging);
  } catch (const Error& error) {
    options.Report("source", fmt::format("{}. Give a destination", error.what()));
  }
}

void InputFiles::TagRule::Declare(Options& options) {
  options.Required("name", config::NonEmptyText(name), "It names the tag.");
  options.Optional(
      "match", UnlessBlank(config::Choice(excludes, {{"include", false}, {"exclude", true}})), "");
}

void InputFiles::Declare(Options& options) {
  options.Optional("tags", TagList(tags), "Takes the files that have any of these.");
  const auto add_rule = [this](TagRule rule, const Node&) { rules.push_back(std::move(rule)); };
  options.Optional(
      "source",
      Map([=](Options& source) { source.Optional("tags", Maps(TagRule(), add_rule), ""); }),
      "Its `tags` is a list of `{name, match: include or exclude}`, all of which must hold.");
  const auto add_id = [this](const Node& id) {
    ids.push_back(static_cast<int64_t>(config::ReadInteger(id, 1, kLargestNumber)));
  };
  options.Optional("file_ids", UnlessBlank(config::Each("numbers", add_id)), "Takes these files.");
  const auto read_time = [this](const Node& node) {
    adaptive = node.Text() == "adaptive";
    if (!adaptive) changed_since = Moment::Parse(node.Text());
  };
  options.Optional("changed_since", UnlessBlank({"time, or `adaptive`", "", read_time}),
                   "Keeps the files made at or after a time, or since the last run.");
  options.Optional("limit", UnlessBlank(config::Integer(limit, 0, kLargestNumber)),
                   "The most files, or 0 for all: the newest, or with `adaptive` the oldest.");
  options.Optional("processed_tags", TagList(processed_tags),
                   "Are added to the staged files when the job succeeds.");
  options.Optional("overwrite", AnyFlag(), "Either will do, since staging starts empty.");
  DeclareHosted("query", options, "",
                "Select files with source.tags, which can include and exclude");
  DeclareHosted("filter_by_run_id", options);
}

void InputFiles::Validate(const Options& options) const {
  if (!ids.empty()) {
    if (!tags.empty() || !rules.empty() || changed_since || adaptive || limit != 0) {
      options.Report("file_ids", "file_ids allows no other filter");
    }
  } else if (tags.empty() == rules.empty()) {
    options.Report("tags", "give one of tags, source.tags and file_ids");
  }
}

bool InputFiles::Selects(const StoredFile& file) const {
  if (!ids.empty()) return std::ranges::find(ids, file.id) != ids.end();
  const auto is_on_file = [&](const std::string& tag) { return Has(file.tags, tag); };
  const auto holds = [&](const TagRule& rule) { return is_on_file(rule.name) != rule.excludes; };
  return tags.empty() ? std::ranges::all_of(rules, holds) : std::ranges::any_of(tags, is_on_file);
}

std::string InputFiles::Identity() const {
  Tags terms;
  for (const std::string& tag : tags) terms.push_back('?' + tag);
  for (const TagRule& rule : rules) terms.push_back((rule.excludes ? '-' : '+') + rule.name);
  std::ranges::sort(terms);
  return JsonObject().Texts("files", terms).json();
}

void OutputColumn::Declare(Options& options) {
  options.Required("name", config::NonEmptyText(name), "The column's name.");
  const auto declare_types = [this](Options& types) {
    types.Required("base", {"map", "", [this](const Node& node) { ReadBaseType(node, cast); }},
                   "It has the `type`.");
    DeclareAllHosted({"snowflake", "bigquery"}, types);
  };
  options.Optional("data_type", Map(declare_types), "`{base: {type, length}}`. Without it, text.");
  options.Optional("nullable", OptionalFlag(nullable), "Whether it may hold NULL, as by default.");
  options.Optional("primary_key", OptionalFlag(in_key), "Whether it is in the key.");
  DeclareAllHosted({"distribution_key", "description", "metadata"}, options);
}

void OutputColumn::FallBackOn(const OutputColumn& other) {
  if (!cast) cast = other.cast;
  if (!nullable) nullable = other.nullable;
  if (!in_key) in_key = other.in_key;
}

void OutputTable::Declare(Options& options) {
  options.Required("source", StagedName(source, staging),
                   "A file or a folder of slices in `out/tables`, or a staged table or view.");
  DeclareForManifest(options);
}

void OutputTable::DeclareForManifest(Options& options) {
  options.Optional("destination", UnlessBlank(config::Text(destination)),
                   "The table's id. Without it, the manifest's, or the source less `.csv`.");
  mapping.Declare(options);
  const auto add_column = [this](OutputColumn column, const Node& node) {
    if (std::ranges::count(columns, column.name, &OutputColumn::name) > 0) {
      node.Report(fmt::format("column {} is listed twice", Quoted(column.name)));
    }
    columns.push_back(std::move(column));
  };
  const auto add_name = [=, this](const Node& name) {
    if (has_schema) Fail("give columns or schema, but not both");
    add_column({.name = name.Text()}, name);
  };
  options.Optional("columns", UnlessBlank(config::Each("names", add_name)),
                   "Names the columns of a file that has no header.");
  const auto add_entry = [=, this](OutputColumn column, const Node& node) {
    if (!columns.empty() && !has_schema) Fail("give columns or schema, but not both");
    has_schema = true;
    add_column(std::move(column), node);
  };
  options.Optional("schema", Maps(OutputColumn(), add_entry), "The same, with types and the key.");
  options.Optional("has_header", OptionalFlag(has_header),
                   "Whether a file has a header although its columns are named.");
  const auto read_delimiter = [this](const Node& node) { delimiter = ReadCsvMark(node); };
  options.Optional("delimiter", UnlessBlank({"character", ",", read_delimiter}),
                   "What separates fields.");
  const auto read_enclosure = [this](const Node& node) {
    if (node.is_null()) return;
    const std::string text = node.Text();
    enclosure = text.empty() || text == "\"" ? text[0] : ReadCsvMark(node);
  };
  options.Optional("enclosure", {"character", "\"", read_enclosure},
                   "What encloses a field. If it is empty, nothing does.");
  options.Optional("write_always", OptionalFlag(write_always),
                   "Loads it even if the command fails.");
  DeclareHosted("manifest_type", options, "out");
  DeclareAllHosted({"metadata", "column_metadata", "table_metadata", "description", "tags",
                    "distribution_key", "unload_strategy"},
                   options);
}

void OutputTable::Validate(const Options& options) const {
  mapping.Validate(options);
  if (mapping.delete_where_column && !mapping.delete_where_values) {
    options.Report("delete_where_column", "delete_where_column needs delete_where_values");
  }
  if (has_schema && mapping.primary_key && !mapping.primary_key->empty()) {
    options.Report("primary_key", "with schema, its entries say which columns are the key");
  }
  for (const table::Deletion& deletion :
       mapping.delete_where.value_or(std::vector<table::Deletion>())) {
    const auto is_staged = [](const table::Filter& filter) { return filter.workspace.has_value(); };
    if (staging != Staging::kSqlite && std::ranges::any_of(deletion.filters, is_staged)) {
      options.Report("delete_where", "values_from_workspace needs staging: sqlite");
    }
  }
  if (style().delimiter == style().enclosure) {
    options.Report("enclosure", "the enclosure is the same as the delimiter");
  }
}

void OutputTable::FallBackOn(const OutputTable& manifest) {
  const bool gives_key = std::ranges::any_of(
      columns, [](const OutputColumn& column) { return column.in_key.value_or(false); });
  if (gives_key) mapping.primary_key = Key();
  mapping.FallBackOn(manifest.mapping);
  if (destination.empty()) destination = manifest.destination;
  if (!has_header) has_header = manifest.has_header;
  if (!write_always) write_always = manifest.write_always;
  if (!delimiter) delimiter = manifest.delimiter;
  if (!enclosure) enclosure = manifest.enclosure;

  // The manifest knows the order of the file's columns, unless `columns` overrides it.
  const bool lists_columns = !columns.empty() && !has_schema;
  std::vector<OutputColumn> merged;
  for (const OutputColumn& theirs : manifest.columns) {
    const auto own = std::ranges::find(columns, theirs.name, &OutputColumn::name);
    if (own != columns.end()) own->FallBackOn(theirs);
    if (lists_columns) continue;
    merged.push_back(own == columns.end() ? theirs : *own);
    if (own != columns.end()) columns.erase(own);
  }
  columns.insert(columns.begin(), merged.begin(), merged.end());
}

std::vector<std::string> OutputTable::Key() const {
  std::vector<std::string> key;
  for (const OutputColumn& column : columns) {
    if (column.in_key == true) key.push_back(column.name);
  }
  return mapping.primary_key && !mapping.primary_key->empty() ? *mapping.primary_key : key;
}

void OutputFile::Declare(Options& options) {
  options.Required("source", StagedName(source, Staging::kCsv), "A file in `out/files`.");
  DeclareForManifest(options);
}

void OutputFile::DeclareForManifest(Options& options) {
  options.Optional("tags",
                   {"names", "", [this](const Node& node) { TagList(tags.emplace()).read(node); }},
                   "The stored file's tags. Without it, the manifest's.");
  DeclareHosted("is_permanent", options, "", "Remove the key: a stored file is always kept");
  DeclareAllHosted({"is_public", "is_encrypted", "notify"}, options);
}

}  // namespace tailrace::stage
