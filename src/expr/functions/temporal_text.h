#pragma once

#include <cstdint>
#include <string_view>

#include "expr/context.h"
#include "expr/functions/moment.h"
#include "expr/value.h"

// Dates and times as text, as Python's datetime module reads and writes them.

namespace tailrace::expr {

// The last field of a time that is written. kAuto is microseconds, unless there are none.
enum class TimeSpec : uint8_t { kAuto, kHours, kMinutes, kSeconds, kMilliseconds, kMicroseconds };

// Of a date, a time or a datetime. `separator` comes between the two parts of a datetime.
void WriteIso(Value value, std::string_view separator, TimeSpec spec, TextBuilder& out);
void WriteZoneName(const Zone& zone, TextBuilder& out);

// These throw if the text has another form, or there is no such day or time.
[[nodiscard]] Value ParseIso(Value::Kind kind, std::string_view text, Context& context);
[[nodiscard]] Value Strptime(std::string_view text, std::string_view format, Context& context);

}  // namespace tailrace::expr
