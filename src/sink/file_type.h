#pragma once

#include <memory>
#include <string_view>

#include "sink/sink_type.h"

namespace tailrace {

// The sink that `-o` names. Throws if the path cannot be one.
[[nodiscard]] std::unique_ptr<SinkType> FileSinkAt(std::string_view path);

}  // namespace tailrace
