#include "transform/mapping/input_keys.h"

#include <algorithm>
#include <limits>

#include "base/fail.h"
#include "base/names.h"
#include "config/fields.h"

namespace tailrace::mapping {
namespace {

using config::Field;
using config::Node;
using config::UnlessBlank;

// `named` is the key that the entry stands under, in the short form.
std::optional<ColumnMapping> ReadEntry(const Node& node, const Node* named) {
  ColumnMapping column{node, named != nullptr ? named->Text() : ""};
  std::string type;
  std::string length;
  Cast flags;
  config::Options options;
  if (named == nullptr) {
    options.Required("source", config::NonEmptyText(column.source), "It names the column.");
  }
  options.Optional("type", UnlessBlank(config::Text(type)), "");
  options.Optional("length", UnlessBlank(config::Text(length)), "");
  options.Optional("nullable", UnlessBlank(config::Flag(flags.nullable)), "");
  options.Optional("convert_empty_values_to_null", UnlessBlank(config::Flag(flags.empty_is_null)),
                   "");
  options.Optional("destination", UnlessBlank(config::Text(column.destination)), "");
  DeclareHosted("compression", options);
  if (named != nullptr && (!node.is_map() || node.is_reference())) {
    config::NonEmptyText(type).read(node);
  } else if (!options.Read(node)) {
    return std::nullopt;
  }
  column.cast = Cast::Parse(type, length);
  column.cast.nullable = flags.nullable;
  column.cast.empty_is_null = flags.empty_is_null;
  if (column.destination.empty()) column.destination = column.source;
  return column;
}

void Add(std::optional<ColumnMapping> column, std::vector<ColumnMapping>& columns) {
  if (!column) return;
  if (std::ranges::count(columns, column->source, &ColumnMapping::source) > 0) {
    Fail("column {} is listed twice", Quoted(column->source));
  }
  if (std::ranges::count(columns, column->destination, &ColumnMapping::destination) > 0) {
    Fail("two columns have the destination {}", Quoted(column->destination));
  }
  columns.push_back(std::move(*column));
}

}  // namespace

Field ColumnTypes(std::vector<ColumnMapping>& target) {
  return {kColumnTypesForm, "", [&target](const Node& node) {
            if (node.is_list()) {
              for (const Node& item : node.Items()) {
                item.Try([&] { Add(ReadEntry(item, nullptr), target); });
              }
              return;
            }
            for (const auto& entry : node.Entries()) {
              entry.second.Try([&] { Add(ReadEntry(entry.second, &entry.first), target); });
            }
          }};
}

void DeclareHosted(std::string_view key, config::Options& options, std::string_view harmless,
                   std::string_view remedy) {
  const auto read = [=](const Node& node) {
    if (!node.is_list() && !node.is_map() &&
        (EqualIgnoringCase(node.Text(), harmless) || node.Text() == "false")) {
      return;
    }
    if (!node.document().is_json()) {
      Fail("only Keboola's hosted service can honour this. {}", remedy);
    }
    node.Warn(fmt::format("{} has no effect outside Keboola's hosted service", key));
  };
  options.Optional(key, UnlessBlank({"refused", "", read}), "For the hosted service only.");
}

void InputKeys::Declare(config::Options& options) {
  const auto read_name = [this](const Node& node) {
    std::string name;
    config::NonEmptyText(name).read(node);
    Add(ColumnMapping{node, name, name}, listed_);
  };
  options.Optional("columns", UnlessBlank(config::Each("names", read_name)),
                   "The columns to keep, in this order. Without it, all.");
  options.Optional("column_types", UnlessBlank(ColumnTypes(columns)),
                   "As in the `cast` step, but it also selects the columns.");
  const auto read_column = [this](const Node& node) {
    where.where = node;
    where.column = node.Text();
  };
  options.Optional("where_column", UnlessBlank({"name", "", read_column}),
                   "The column that rows are chosen by.");
  const auto read_value = [this](const Node& node) {
    where.values.insert(node.is_null() ? "" : node.Text());
  };
  options.Optional("where_values", UnlessBlank(config::Each("texts", read_value)),
                   "The texts that it is compared with. NULL counts as the empty one.");
  options.Optional("where_operator",
                   UnlessBlank(config::Choice(where.negated, {{"eq", false}, {"ne", true}})),
                   "`eq` keeps the rows whose value is listed, and `ne` the others.");
  const auto read_time = [this](const Node& node) {
    changed_since_text = node.Text();
    adaptive = changed_since_text == "adaptive";
    if (!adaptive) changed_since = Moment::Parse(changed_since_text);
  };
  options.Optional("changed_since", UnlessBlank({"time, or `adaptive`", "", read_time}),
                   "Keeps what changed at or after a time, such as `-2 days` or `2025-03-04`. "
                   "`adaptive` keeps what is new since the last run.");
  Field days = UnlessBlank(config::Integer(days_, 0, 1'000'000));
  days.initial.clear();
  options.Optional("days", days, "The old form of `changed_since: -N days`.");
  options.Optional("limit",
                   UnlessBlank(config::Integer(limit, 0, std::numeric_limits<int64_t>::max())),
                   "The most rows, or 0 for all.");
}

void InputKeys::Validate(const config::Options& options) {
  if (days_ != 0 && !changed_since_text.empty()) {
    options.Report("days", "give days or changed_since, but not both");
  } else if (days_ != 0) {
    changed_since_text = fmt::format("-{} days", days_);
    changed_since = Moment::Parse(changed_since_text);
  }
  if (where.where && where.values.empty()) {
    options.Report("where_column", "where_column needs where_values");
  } else if (!where.where && !where.values.empty()) {
    options.Report("where_values", "where_values needs where_column");
  }
  if (columns.empty()) {
    columns = listed_;
  } else if (!listed_.empty() &&
             !std::ranges::is_permutation(columns, listed_, {}, &ColumnMapping::source,
                                          &ColumnMapping::source)) {
    options.Report("columns", "columns and column_types must list the same columns");
  }
}

}  // namespace tailrace::mapping
