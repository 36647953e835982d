// A file of its own, so that simdjson is not compiled again for each Highway target.

#include "kernels/json_utf8.h"

#include <simdjson.h>

#include <tuple>

namespace tailrace::kernels {

bool IsUtf8(std::string_view text) { return simdjson::validate_utf8(text.data(), text.size()); }

char* Minify(std::string_view json, char* out) {
  size_t size = 0;
  // Its only error is a string that is not closed.
  std::ignore = simdjson::minify(json.data(), json.size(), out, size);
  return out + size;
}

}  // namespace tailrace::kernels
