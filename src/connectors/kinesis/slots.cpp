#include "connectors/kinesis/slots.h"

#include <fstream>
#include <string>

#include "base/durable.h"
#include "base/fail.h"

namespace tailrace::kinesis {
namespace {

// The file is one line: the number, a space and the stream. Gives 0 if it is not of this stream.
uint32_t ReadSlots(const std::filesystem::path& path, std::string_view stream) {
  if (!std::filesystem::exists(path)) return 0;
  std::ifstream file(path);
  uint32_t slots = 0;
  std::string name;
  if (!(file >> slots >> name)) {
    Fail("cannot read {}. Remove it, and give {} its hash_slots", path.string(), kService);
  }
  return name == stream ? slots : 0;
}

}  // namespace

uint32_t ChooseSlots(const Settings& settings, const ShardMap& shards,
                     const std::filesystem::path& state, const Monitor& monitor) {
  const uint32_t slots = settings.hash_slots != 0 ? settings.hash_slots : shards.first_count();
  if (state.empty()) return slots;
  const std::filesystem::path path = state / "kinesis-slots";
  const uint32_t saved = ReadSlots(path, settings.stream);
  if (saved == slots || (saved != 0 && settings.hash_slots == 0)) return saved;
  if (saved != 0) {
    monitor.Warn(
        fmt::format("hash_slots was {} and is now {}, so keys move between shards", saved, slots));
  }
  ReplaceFile(path, fmt::format("{} {}\n", slots, settings.stream));
  return slots;
}

}  // namespace tailrace::kinesis
