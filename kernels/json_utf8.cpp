// A file of its own, so that simdjson is not compiled again for each Highway target.

#include "kernels/json_utf8.h"

#include <simdjson.h>

namespace tailrace::kernels {

bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

}  // namespace tailrace::kernels
