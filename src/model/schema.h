#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/type.h"

namespace tailrace {

struct TableName {
  std::string space;  // The schema, or the database where there are no schemas. May be empty.
  std::string name;

  // Splits at the first dot.
  static TableName Parse(std::string_view qualified) {
    const size_t dot = qualified.find('.');
    if (dot == std::string_view::npos) return {{}, std::string(qualified)};
    return {std::string(qualified.substr(0, dot)), std::string(qualified.substr(dot + 1))};
  }

  // The last two parts of a dotted name, such as a topic.
  static TableName ParseEnding(std::string_view dotted) {
    const size_t last_dot = dotted.rfind('.');
    if (last_dot == 0 || last_dot == std::string_view::npos) return Parse(dotted);
    return Parse(dotted.substr(dotted.rfind('.', last_dot - 1) + 1));
  }

  [[nodiscard]] std::string Qualified() const { return space.empty() ? name : space + '.' + name; }

  bool operator==(const TableName&) const = default;
};

// The names that a table answers to: those of the tables that it is a partition of, from the root
// down, and then its own.
using Lineage = std::vector<TableName>;

// A column is known by its position in a schema.
using ColumnIndex = uint32_t;

struct Column {
  // A value inside the column that a schema block or `types` describes. Its path is dotted, and
  // starts with the column's name. A map's values have an empty name.
  struct Member {
    std::string path;
    Type type;

    bool operator==(const Member&) const = default;
  };
  static constexpr std::string_view kElements = "[]";  // Ends the path of an array's elements.
  static constexpr size_t kLongestPath = 4096;         // Of anything that has members.

  std::string name;
  Type type;
  bool present = true;  // If not, only the configuration names it.
  bool only_in_old_row = false;
  bool real_in_old_row = true;  // If not, an old row holds filler here, or nothing.
  std::vector<Member> members;

  bool operator==(const Column&) const = default;
};

// What one message tells of its table. Plans are made for each distinct schema.
struct Schema {
  // What it means that a column is not listed.
  enum class Coverage : uint8_t {
    kComplete,  // The table lacks it.
    kPartial,   // Nothing: this is an old row or a key.
    kSparse,    // It is NULL in this row.
    kNoRow,     // Nothing, and the message holds no values.
    kOpaque,    // The row is a document that the format cannot take apart.
  };

  TableName table;
  std::optional<TableName> label;    // Another name that its record gives it.
  std::vector<TableName> ancestors;  // Of a partition, from the root down.
  std::vector<Column> columns;
  Coverage coverage = Coverage::kComplete;
  std::vector<ColumnIndex> key;       // Empty if unknown.
  std::vector<std::string> declared;  // The columns that `types` lists, present or not.
  bool insert_only = false;
  bool lists_new_row = false;  // Of a partial one: it lacks only what an update left unchanged.
  bool from_catalog = false;   // The database has said what its old rows hold.
  bool starts_copy = false;    // Of a truncate: every table of its output name is copied next.
  // The JSON Schema that the feed gave the table's rows, in a message of its own.
  std::shared_ptr<const std::string> json_schema;
  bool announces = false;  // This is that message.
  // For a copy that steps make of the table: its name, after those of the copies that it is of.
  std::vector<std::string> copies;
  // For each step whose columns depend on a row's values, the names that this row gives them.
  std::vector<std::vector<std::string>> revealed;
  uint32_t id = 0;  // The database's number for the table, which a rename keeps.

  bool operator==(const Schema&) const = default;
  [[nodiscard]] uint64_t Fingerprint() const;

  [[nodiscard]] Lineage lineage() const {
    Lineage names = ancestors;
    names.push_back(table);
    return names;
  }
  [[nodiscard]] bool InKey(ColumnIndex column) const {
    return std::ranges::find(key, column) != key.end();
  }
  [[nodiscard]] bool Declares(std::string_view column) const {
    return std::ranges::find(declared, column) != declared.end();
  }
};

}  // namespace tailrace
