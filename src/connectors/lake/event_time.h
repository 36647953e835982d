#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "model/row.h"

namespace tailrace::lake {

// Year, month, day, hour and minute, in UTC.
using CalendarTime = std::array<int16_t, 5>;

// Nothing outside the years 1 to 9999.
[[nodiscard]] std::optional<CalendarTime> CalendarTimeOf(int64_t seconds);

// Reads a count since 1970, or text in any of the usual forms. Without `epoch_scale`, a count's
// digits say what it counts.
[[nodiscard]] std::optional<CalendarTime> EventTimeOf(const RowValue& value,
                                                      std::optional<int32_t> epoch_scale);

}  // namespace tailrace::lake
