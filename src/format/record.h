#pragma once

#include <string>
#include <vector>

#include "format/encoding.h"
#include "format/format.h"
#include "format/layout.h"

// The `record` framing: a line that holds a message with its table, shard, key and headers.

namespace tailrace {

// Finds the key and the value, and marks the holes around them. Throws if it is not a record.
// `framed` is whether the source made the record around a value that it had not checked.
void DescribeRecord(Layout& layout, bool framed);

// Edits the record that the message came in, or writes a new one around it.
void EncodeRecord(const Format& format, Encoding& out);

struct RecordHeader {
  std::string name;
  json::Node value;
};

// The parts of a record, for other framings.
[[nodiscard]] std::vector<RecordHeader> KeptHeaders(Encoding& out);
void EncodeValue(const Format& format, Encoding& out);

}  // namespace tailrace
