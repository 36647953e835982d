#pragma once

#include <optional>
#include <string_view>

#include "base/arena.h"

namespace tailrace {

[[nodiscard]] std::optional<std::string_view> DecodeBase64(std::string_view text, Arena& arena);
[[nodiscard]] std::string_view EncodeBase64(std::string_view bytes, Arena& arena);

}  // namespace tailrace
