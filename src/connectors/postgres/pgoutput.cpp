#include "connectors/postgres/pgoutput.h"

#include <chrono>

namespace tailrace::postgres {

int64_t MessageReader::Time() { return Integer<int64_t>() / 1000 + kMillisUntil2000; }

std::string MessageReader::Name() {
  std::string name(Bytes(rest_.find('\0')));
  Byte();
  return name;
}

Relation MessageReader::ReadRelation() {
  Relation relation;
  relation.oid = Integer<Oid>();
  relation.name.space = Name();
  relation.name.name = Name();
  relation.identity = static_cast<Relation::Identity>(Byte());
  relation.columns.resize(Integer<uint16_t>());
  for (Relation::Column& column : relation.columns) {
    column.in_identity = (Byte() & 1) != 0;
    column.name = Name();
    column.type = Integer<Oid>();
    column.modifier = Integer<int32_t>();
  }
  return relation;
}

void MessageReader::ReadRow(size_t columns, Row& row) {
  if (Integer<uint16_t>() != columns) Malformed();
  row.resize(columns);
  for (Datum& datum : row) {
    switch (Byte()) {
      case 't':
        datum = {Datum::State::kText, Bytes(Integer<uint32_t>())};
        break;
      case 'n':
        datum = {Datum::State::kNull};
        break;
      case 'u':
        datum = {Datum::State::kUnchanged};
        break;
      default:
        Malformed();
    }
  }
}

int64_t NowMillis() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

}  // namespace tailrace::postgres
