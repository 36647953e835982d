#pragma once

#include <string_view>
#include <vector>

#include "base/arena.h"

// Lines that are nearly one JSON document. Each ends with a line feed, and is padded.

namespace tailrace::json {

// The strings that are accepted besides JSON's own.
struct Leniency {
  bool single_quotes = false;   // 'text'
  bool unicode_prefix = false;  // Python 2's u'text' and u"text"

  [[nodiscard]] bool any() const { return single_quotes || unicode_prefix; }
};

// Gives such strings double quotes, and keeps their text. A line that has any also loses what comes
// before its first bracket, and its control characters outside strings. Any other line is returned
// itself. Throws at a malformed escape or a quote that is not allowed, but the result need not be
// valid.
[[nodiscard]] std::string_view Requote(std::string_view line, Leniency leniency, Arena& arena);

// For a line that is an array, or documents run together: lists the documents, with an array's
// elements in its place. They need not be valid. False for any other line.
[[nodiscard]] bool SplitDocuments(std::string_view line, std::vector<std::string_view>& documents);

}  // namespace tailrace::json
