#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/arena.h"
#include "connectors/lake/settings.h"
#include "model/row.h"

namespace tailrace::lake {

// Finds a row's table and folders from its values, as the steps have left them.
class Placement {
 public:
  explicit Placement(const Settings& settings) : settings_(settings) {}

  // Equal for the rows of one table. It lasts until the next call.
  [[nodiscard]] std::string_view TableOf(const Row& row, std::string_view own_table);
  // The folder that such a name asks for, which another may ask for too.
  [[nodiscard]] static std::string FolderOfTable(std::string_view name);

  // Adds bytes that are equal for the rows of one folder.
  void AppendKey(const Row& row, std::string& key);
  // The folders that those bytes stand for, each with a slash after it.
  [[nodiscard]] std::string FoldersOf(std::string_view key) const;

  // Whether any row has had the field.
  [[nodiscard]] bool HasFound(const std::string& field) const { return found_.contains(field); }
  void ForgetForms() { forms_.clear(); }

 private:
  // Where a form may have a field: a column, and the members to enter.
  struct Place {
    uint32_t column;
    std::vector<std::string> members;
  };

  struct Field {
    const std::string* name;
    std::vector<Place> places;
    bool found = false;
  };

  struct Fields {
    std::vector<Field> tables;
    std::vector<Field> partitions;
    std::vector<Field> times;
  };

  [[nodiscard]] Fields& FieldsOf(const RowForm& form);
  [[nodiscard]] RowValue ValueOf(Field& field, const Row& row);
  // Nothing for NULL, an object or an array.
  [[nodiscard]] std::optional<std::string_view> TextOf(Field& field, const Row& row);

  const Settings& settings_;
  std::unordered_map<uint64_t, Fields> forms_;
  std::set<std::string> found_;
  std::string table_;
  Arena arena_;
};

}  // namespace tailrace::lake
