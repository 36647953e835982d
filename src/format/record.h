#pragma once

#include "format/encoding.h"
#include "format/format.h"
#include "format/layout.h"

// The `record` framing: a line that holds a message with its table, shard, key and headers.

namespace tailrace {

// Finds the key and the value, and marks the holes around them. Throws if it is not a record.
void DescribeRecord(Layout& layout);

// Edits the record that the message came in, or writes a new one around it.
void EncodeRecord(const Format& format, Encoding& out);

}  // namespace tailrace
