#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/instant.h"

namespace tailrace {

// A point in time as a setting gives it: a date, a time, Unix seconds, or words such as `-2 days`,
// `3 hours ago` and `yesterday`. Days and months are those of UTC.
class Moment {
 public:
  // Throws an Error that lists the forms.
  [[nodiscard]] static Moment Parse(std::string_view text);

  [[nodiscard]] bool is_relative() const { return !fixed_; }
  // `now` is in seconds since 1970.
  [[nodiscard]] Instant Resolve(int64_t now) const;

 private:
  [[nodiscard]] bool TakeTerm(std::string_view& words, bool& has_bare_count);

  std::optional<Instant> fixed_;
  bool from_midnight_ = false;
  int64_t months_ = 0;
  int64_t seconds_ = 0;
};

// A whole text as a date or a time: RFC 3339, and also with a zone such as `+0200` or ` UTC`, as
// warehouses export it. With no zone, it is UTC.
[[nodiscard]] std::optional<Instant> ParseDateTime(std::string_view text);

}  // namespace tailrace
