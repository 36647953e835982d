#pragma once

#include <string>
#include <string_view>

#include "table/database.h"

// Stored names are part of the format: a later release must make the same ones.

namespace tailrace::table {

// As much of the name as the database can hold, then `~` and a hash of all of it.
[[nodiscard]] std::string DistinctName(std::string_view name, const Database::Traits& traits);
// The name itself if the database keeps it whole, or else its distinct name.
[[nodiscard]] std::string FittingName(std::string_view name, const Database::Traits& traits);

// UTF-8 that is known to be valid, but for U+0000 and halves of surrogate pairs, which JSON allows.
[[nodiscard]] bool IsPlainText(std::string_view text);

}  // namespace tailrace::table
