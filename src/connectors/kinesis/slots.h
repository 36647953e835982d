#pragma once

#include <cstdint>
#include <filesystem>

#include "connectors/kinesis/settings.h"
#include "connectors/kinesis/shard_map.h"
#include "service/monitor.h"

namespace tailrace::kinesis {

// The `slots` for HashKeyOf, which must stay the same from run to run. A stream forgets its closed
// shards in time, so the number is kept in the state folder, if there is one.
[[nodiscard]] uint32_t ChooseSlots(const Settings& settings, const ShardMap& shards,
                                   const std::filesystem::path& state, const Monitor& monitor);

}  // namespace tailrace::kinesis
