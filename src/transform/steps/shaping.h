#pragma once

#include <memory>
#include <string>

#include "config/document.h"
#include "transform/step.h"

// The steps that stand for Skippr's keys, as those keys alone would set them up.

namespace tailrace {

// These throw if the path or the fields are malformed.
[[nodiscard]] std::unique_ptr<Step> MakeUnnest(const std::string& path, const config::Node& where);
[[nodiscard]] std::unique_ptr<Step> MakeInject(const config::Node& fields);

}  // namespace tailrace
