#pragma once

#include <cstdint>

#include "format/decoder.h"
#include "format/encoding.h"
#include "format/placeholder.h"
#include "pipeline/settings.h"

namespace tailrace {

// What all the stages of one run share. It never changes while they run.
struct Job {
  Job(const Settings& all_settings, const PathTemplate& path);

  const Settings& settings;
  const Chain& chain;
  EncodingRules rules;
  Placeholder placeholder;
  bool path_shows_shard;
  uint64_t random_seed;
  bool past_errors = false;  // For `check`, which reports them all.
  Decoder::Prediction prediction;

  [[nodiscard]] bool shows_shard() const { return path_shows_shard || settings.keyed_output(); }
};

}  // namespace tailrace
