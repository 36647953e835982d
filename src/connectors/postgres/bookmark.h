#pragma once

#include <string>
#include <string_view>

#include "connectors/postgres/cursor.h"

namespace tailrace::postgres {

// The position as the state folder holds it.
struct Bookmark {
  std::string slot;
  std::string system;         // The cluster's identifier.
  Cursor cursor;              // Its LSN is 0 until there is a slot to go on from.
  std::string tables = "{}";  // The roster.

  // An empty text gives an empty bookmark.
  [[nodiscard]] static Bookmark Parse(std::string_view saved);
  [[nodiscard]] std::string Json() const;
};

}  // namespace tailrace::postgres
