#pragma once

#include <postgres_ext.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "model/schema.h"

// Version 1 of PostgreSQL's logical replication protocol.

namespace tailrace::postgres {

struct Datum {
  enum class State : uint8_t { kNull, kText, kUnchanged };

  State state = State::kNull;
  std::string_view text;

  bool operator==(const Datum&) const = default;
};

using Row = std::vector<Datum>;

// A table as it was when the changes that follow were made.
struct Relation {
  struct Column {
    std::string name;
    Oid type = 0;
    int32_t modifier = -1;
    bool in_identity = false;
  };

  enum class Identity : char { kDefault = 'd', kIndex = 'i', kFull = 'f', kNothing = 'n' };

  Oid oid = 0;
  TableName name;
  Identity identity = Identity::kDefault;
  std::vector<Column> columns;
};

class MessageReader {
 public:
  explicit MessageReader(std::string_view message) : rest_(message) {}

  [[noreturn]] static void Malformed() { Fail("PostgreSQL sent a malformed replication message"); }

  std::string_view Bytes(size_t size) {
    if (size > rest_.size()) Malformed();
    const std::string_view bytes(rest_.data(), size);
    rest_.remove_prefix(size);
    return bytes;
  }

  char Byte() { return Bytes(1).front(); }

  template <typename T>
  T Integer() {
    uint64_t value = 0;
    for (const char byte : Bytes(sizeof(T))) value = value << 8 | static_cast<uint8_t>(byte);
    return static_cast<T>(value);
  }

  // In milliseconds since 1970.
  int64_t Time();
  Relation ReadRelation();
  void ReadRow(size_t columns, Row& row);

  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string Name();

  std::string_view rest_;
};

inline constexpr int64_t kMillisUntil2000 = 946'684'800'000;

[[nodiscard]] int64_t NowMillis();

}  // namespace tailrace::postgres
