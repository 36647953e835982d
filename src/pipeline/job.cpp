#include "pipeline/job.h"

#include <random>

namespace tailrace {
namespace {

uint64_t RandomSeed() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>()(device);
}

}  // namespace

Job::Job(const Settings& all_settings, const PathTemplate& path)
    : settings(all_settings),
      chain(settings.chain),
      rules{
          !chain.links().empty(), chain.hides(), settings.source.keep,
          [&all_settings](const TableName& table) { return all_settings.chain.OutputName(table); }},
      placeholder(settings.source.feed.format->has_placeholders
                      ? Placeholder(settings.source.placeholder)
                      : Placeholder()),
      path_shows_shard(path.Has(PathTemplate::Name::kShard)),
      random_seed(RandomSeed()),
      prediction(chain.depends_on_shape() ? Decoder::Prediction::kShapes
                                          : Decoder::Prediction::kShapesAndLooseRows) {}

}  // namespace tailrace
