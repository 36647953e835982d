#pragma once

#include <memory>

#include "pipeline/settings.h"
#include "tailrace/pipeline.h"

namespace tailrace {

// The ends of one run: the pipeline's own, or the files that a trial puts in their place.
class Wiring {
 public:
  // Throws ConfigError if the options do not fit the pipeline.
  Wiring(const Settings& settings, const RunOptions& options);

  [[nodiscard]] const SourceType& source() const {
    return input_ ? *input_ : *settings_.source.type;
  }
  [[nodiscard]] const SinkType& sink() const { return output_ ? *output_ : *settings_.sink.type; }
  // Null if there are none, or a trial must leave them alone.
  [[nodiscard]] const SinkType* dead_letters() const;

  [[nodiscard]] bool is_trial() const { return input_ || output_; }
  [[nodiscard]] bool has_state() const { return !is_trial() && !settings_.state.empty(); }
  // Whether a later run goes on from where this one stops.
  [[nodiscard]] bool resumes() const { return !is_trial() && pipeline_resumes_; }
  [[nodiscard]] Guarantee guarantee() const;

  // The files that the run must not write, apart from its source's.
  [[nodiscard]] TakenFiles ProtectedFiles(const config::Document& document) const;

 private:
  const Settings& settings_;
  bool pipeline_resumes_;
  std::unique_ptr<SourceType> input_;
  std::unique_ptr<SinkType> output_;
};

}  // namespace tailrace
