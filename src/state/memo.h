#pragma once

#include <optional>
#include <string>
#include <string_view>

// History as a consumer group keeps it beside an offset: a format version, and then JSON, deflated
// and in base64.

namespace tailrace {

[[nodiscard]] std::string PackMemo(std::string_view json);

// Nothing, if another program wrote it. Throws if it is damaged or of a later format.
[[nodiscard]] std::optional<std::string> UnpackMemo(std::string_view memo);

}  // namespace tailrace
