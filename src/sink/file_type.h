#pragma once

#include <memory>
#include <string_view>

#include "sink/sink_type.h"

namespace tailrace {

// The sink that `-o` names. Throws if the path cannot be one.
[[nodiscard]] std::unique_ptr<SinkType> FileSinkAt(std::string_view path);

// One of the files that the sink may write, or "-" if it writes none.
[[nodiscard]] std::filesystem::path SomeFileOf(const SinkType& sink);

}  // namespace tailrace
