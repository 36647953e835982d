#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "config/document.h"
#include "config/options.h"
#include "format/describe.h"
#include "format/placeholder.h"
#include "sink/path_template.h"
#include "transform/chain.h"

namespace tailrace {

struct SourceSettings {
  bool is_file = true;
  std::filesystem::path path = "-";
  Feed feed;
  std::vector<std::string> keep;
  std::string placeholder{Placeholder::kDefaultText};

  void Declare(config::Options& options);
};

struct SinkSettings {
  enum class OnTruncate : uint8_t { kStop, kSkip, kSend };

  bool is_file = true;
  PathTemplate path;
  config::Place path_place;
  const Format* format = nullptr;
  Framing framing = Framing::kValue;
  OnTruncate on_truncate = OnTruncate::kStop;

  void Declare(config::Options& options);
};

struct Limits {
  static constexpr unsigned kMostWorkers = 256;

  size_t message_bytes = size_t{64} << 20;
  size_t chunk_bytes = size_t{256} << 10;
  size_t subtables = 100'000;
  size_t open_files = 512;

  void Declare(config::Options& options);
};

struct Pinning {
  enum class Mode : uint8_t { kAuto, kNever, kAlways };

  Mode mode = Mode::kAuto;
  std::vector<unsigned> cpus;  // Empty for all that are allowed.
};

// A pipeline file.
struct Settings {
  SourceSettings source;
  Chain chain;
  SinkSettings sink;
  Limits limits;
  unsigned workers = 0;
  Pinning pinning;

  void Declare(config::Options& options);

  // Throws ConfigError with every mistake that can be known without input.
  void Load(config::Document& document);

  // Throws if the path holds a name that nothing in the pipeline gives.
  void CheckPath(const PathTemplate& path) const;

  [[nodiscard]] bool keyed_output() const { return sink.framing == Framing::kRecord; }
};

}  // namespace tailrace
