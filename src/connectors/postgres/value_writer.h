#pragma once

#include <fmt/format.h>

#include <concepts>
#include <string>
#include <string_view>

#include "base/arena.h"
#include "base/buffer.h"
#include "connectors/postgres/column_type.h"

namespace tailrace::postgres {

inline void AppendNumber(std::integral auto number, Buffer& out) {
  const fmt::format_int digits(number);
  out.Append({digits.data(), digits.size()});
}

// Turns PostgreSQL's text of a value into JSON.
class ValueWriter {
 public:
  explicit ValueWriter(Dialect dialect) : dialect_(dialect) {}

  void Write(const ColumnType& type, std::string_view text, Buffer& out);

  [[nodiscard]] Dialect dialect() const { return dialect_; }

 private:
  [[nodiscard]] bool plain() const { return dialect_ == Dialect::kPlain; }
  void WriteArray(const ColumnType& type, std::string_view text, Buffer& out);

  void WriteScalar(const ColumnType& type, std::string_view text, Buffer& out);
  void WriteString(std::string_view text, Buffer& out);
  void WriteDecimal(const ColumnType& type, std::string_view text, Buffer& out);
  void WriteInstant(const ColumnType& type, std::string_view text, Buffer& out);
  void WriteBytes(std::string_view bytes, Buffer& out);

  Dialect dialect_;
  Arena arena_;
  std::string escaped_;
  std::string element_;
};

}  // namespace tailrace::postgres
