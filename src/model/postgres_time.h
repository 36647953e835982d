#pragma once

#include <cstdint>
#include <string_view>

#include "base/arena.h"
#include "model/instant.h"

// These read PostgreSQL's text of times.

namespace tailrace::postgres {

// A finite date or timestamp in the ISO style, or one whose month has its name. Nothing for any
// other style, which leaves the order of day and month open.
[[nodiscard]] std::optional<Instant> ParseTime(std::string_view text, Arena& arena);

// In the styles `postgres` and `iso_8601`.
[[nodiscard]] std::optional<int64_t> ParseInterval(std::string_view text);

// The rest trust that the text is in the ISO styles, and in UTC.

// A finite date, or timestamp in UTC, with at least `places` digits of a second. A year outside
// 0 to 9999 has a sign, and 1 BC is year 0.
[[nodiscard]] std::string_view Rfc3339(std::string_view text, int places, Arena& arena);

[[nodiscard]] int64_t MicrosSinceMidnight(std::string_view time);
[[nodiscard]] std::string_view TimeInUtc(std::string_view zoned_time, Arena& arena);

// A month is a twelfth of 365.25 days, as in Debezium. The result is held within int64.
[[nodiscard]] int64_t IntervalMicros(std::string_view text);

}  // namespace tailrace::postgres
