#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "config/options.h"
#include "model/cast.h"
#include "model/moment.h"

// The keys of Keboola's table input mapping that steps and staged jobs share. As in Keboola, an
// empty value means that the key is not given.

namespace tailrace::mapping {

// An entry of `column_types`, or of `columns`.
struct ColumnMapping {
  config::Node where;
  std::string source;
  std::string destination;  // Never empty.
  Cast cast;

  [[nodiscard]] bool converts() const {
    return cast.type.kind != Type::Kind::kUnknown || cast.empty_is_null || !cast.nullable;
  }
};

inline constexpr const char* kColumnTypesForm = "list, or map of column to type";

// Reads Keboola's list, or a map of each column to its type or to the other keys.
[[nodiscard]] config::Field ColumnTypes(std::vector<ColumnMapping>& target);

// `where_column`, `where_values` and `where_operator`.
struct Where {
  std::optional<config::Node> where;  // Set if there is a condition.
  std::string column;
  std::set<std::string, std::less<>> values;
  bool negated = false;

  // By the value's text. NULL counts as the empty text, which is how Keboola stores it.
  [[nodiscard]] bool Keeps(std::optional<std::string_view> text) const {
    return !where || values.contains(text.value_or("")) != negated;
  }
};

struct InputKeys {
  void Declare(config::Options& options);
  // Also completes `columns`.
  void Validate(const config::Options& options);

  std::vector<ColumnMapping> columns;  // In their output order. Empty for all.
  Where where;
  std::optional<Moment> changed_since;  // From `days` too.
  std::string changed_since_text;
  bool adaptive = false;
  uint64_t limit = 0;  // 0 for none.

 private:
  std::vector<ColumnMapping> listed_;
  uint64_t days_ = 0;
};

// Declares a key that only the hosted service could honour. Any value but an empty one, `false`, or
// the word `harmless` is refused. A command's JSON manifest comes too late, and gets a warning.
void DeclareHosted(std::string_view key, config::Options& options, std::string_view harmless = {},
                   std::string_view remedy = "Remove the key");

}  // namespace tailrace::mapping
