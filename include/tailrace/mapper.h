#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

// What makes a Pipeline a Singer mapper, which can stand in for meltano-map-transform.

namespace tailrace {

// Where the mapper's settings are. Each that is found replaces the whole of an earlier one.
struct MapperConfig {
  std::vector<std::filesystem::path> files;  // JSON.
  // After the files: MELTANO_MAP_TRANSFORMER_<SETTING>, in the environment and in ./.env.
  bool environment = false;
};

enum class AboutFormat : uint8_t { kText, kJson, kMarkdown };

// The mapper's name, capabilities and settings, as Singer plugins give them.
[[nodiscard]] std::string AboutMapper(AboutFormat format, std::string_view version);

}  // namespace tailrace
