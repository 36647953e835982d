#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/postgres/shape.h"
#include "connectors/postgres/value_writer.h"

namespace tailrace::postgres {

// What the tables' writers share.
class EventStyle {
 public:
  EventStyle(std::string topic_prefix, std::string database, Dialect dialect, FactBook& book)
      : topic_prefix_(std::move(topic_prefix)),
        database_(std::move(database)),
        values_(dialect),
        book_(book) {}

 private:
  friend class EventWriter;

  // The server describes a table again after each vacuum, which must not grow the book.
  [[nodiscard]] uint32_t FactsNumber(const Shape& shape);

  std::string topic_prefix_;
  std::string database_;
  ValueWriter values_;
  FactBook& book_;
  std::map<std::string, uint32_t> facts_numbers_;
};

struct Event {
  enum class Op : char {
    kRead = 'r',
    kCreate = 'c',
    kUpdate = 'u',
    kDelete = 'd',
    kTruncate = 't',
    kTombstone = 0
  };

  Op op;
  const Row* before = nullptr;
  const Row* after = nullptr;
};

// Where and when an event happened.
struct Stamp {
  std::string_view position;
  Lsn lsn = 0;
  uint32_t transaction = 0;  // 0 in a snapshot.
  int64_t committed_ms = 0;
  int64_t read_ms = 0;
};

// Writes a table's events as records that hold Debezium's envelope.
class EventWriter {
 public:
  EventWriter(Shape shape, EventStyle& style);

  void Write(const Event& event, const Stamp& stamp, Buffer& out) const;
  // An insert of filler, without its line feed.
  [[nodiscard]] std::string Sample() const;

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] bool HasPlaceholder(size_t column) const {
    return !columns_[column].placeholder.empty();
  }
  // The value that stands for one that is not known.
  [[nodiscard]] Datum Unknown(size_t column) const;

 private:
  struct Column {
    std::string label;  // A comma, its name and a colon.
    std::string placeholder;
  };

  [[nodiscard]] bool wraps() const { return values_.dialect() == Dialect::kConnect; }
  [[nodiscard]] bool IsNull(size_t column, const Datum& datum) const;
  [[nodiscard]] bool BreaksSchema(const Row* row, bool old) const;
  void WriteColumn(size_t column, const Datum& datum, bool first, Buffer& out) const;
  void WriteKey(const Row* row, Buffer& out) const;
  void WriteRow(const Row* row, bool old, Buffer& out) const;
  void WriteEnvelope(const Event& event, const Stamp& stamp, Buffer& out) const;

  Shape shape_;
  ValueWriter& values_;
  std::vector<Column> columns_;

  // The constant text between the parts that vary.
  std::string until_position_;
  std::string until_key_;
  std::string key_wrapper_;
  std::string value_wrapper_;
  std::string lenient_value_wrapper_;
  std::string source_;
};

}  // namespace tailrace::postgres
