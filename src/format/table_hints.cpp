#include "format/table_hints.h"

#include <algorithm>

#include "base/fail.h"
#include "config/fields.h"

namespace tailrace {
namespace {

OldRows ReadOldRows(const config::Node& node) {
  OldRows old_rows;
  if (node.is_list()) {
    config::Texts(old_rows.columns).read(node);
  } else if (node.Text() == "full") {
    old_rows.full = true;
  } else {
    Fail("expected full, or a list of columns such as [id, region]");
  }
  return old_rows;
}

void ReadTypes(const config::Node& map, NameMap<Type>& types) {
  for (const auto& entry : map.Entries()) {
    entry.second.Try([&] {
      const std::string name = entry.second.Text();
      const std::optional<Type> type = Type::Parse(name);
      if (!type && name.starts_with("decimal(") && !name.ends_with(')')) {
        Fail("inside braces, a type with a comma needs quotes, as in \"decimal(10,2)\"");
      }
      if (!type) Fail("unknown type {}; expected one of: {}", Quoted(name), Type::Names());
      types.emplace(entry.first.Text(), *type);
    });
  }
}

}  // namespace

void TableHints::Declare(config::Options& options) {
  options.Optional("key", config::Texts(key), "The key's columns, for messages that have no key.");
  options.Optional(
      "old_rows",
      {"`full`, or names", "", [this](const config::Node& node) { old_rows = ReadOldRows(node); }},
      "What old rows really hold besides the key. Without it, PostgreSQL's hold only the key.");
  options.Optional(
      "types",
      {"map of column to type", "", [this](const config::Node& node) { ReadTypes(node, types); }},
      "Types that the feed does not give.");
  options.Optional("insert_only", config::Flag(insert_only),
                   "Declares that rows are never updated or deleted.");
}

void TableCatalog::Read(const config::Node& map) {
  for (const auto& entry : map.Entries()) {
    entry.first.Try([&] {
      Entry read{
          config::Pattern::Parse(entry.first.Text(), config::Rule::Subject::kTable, entry.first)};
      config::Section(read.hints).read(entry.second);
      entries_.push_back(std::move(read));
    });
  }
  std::ranges::stable_partition(entries_, [](const Entry& entry) { return entry.pattern.plain(); });
}

TableHints TableCatalog::Find(const TableName& table,
                              const std::vector<TableName>& ancestors) const {
  TableHints merged;
  for (const Entry& entry : entries_) {
    const auto matches = [&](const TableName& name) { return entry.pattern.Matches(name); };
    if (!matches(table) && std::ranges::none_of(ancestors, matches)) continue;
    const auto& [pattern, hints] = entry;
    if (merged.key.empty()) merged.key = hints.key;
    if (!merged.old_rows) merged.old_rows = hints.old_rows;
    merged.types.insert(hints.types.begin(), hints.types.end());
    merged.insert_only |= hints.insert_only;
    merged.rules.push_back(pattern.rule());
  }
  return merged;
}

bool TableCatalog::Names(std::string_view table) const {
  return std::ranges::any_of(entries_, [&](const Entry& e) { return e.pattern.text() == table; });
}

}  // namespace tailrace
