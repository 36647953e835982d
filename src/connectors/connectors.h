#pragma once

#include <array>

#include "sink/sink_type.h"
#include "source/source_type.h"

namespace tailrace {

extern const SourceKind kFileSource;

extern const SourceKind kKafkaSource;

extern const SourceKind kPostgresSource;

extern const SourceKind kHttpSource;

extern const SinkKind kFileSink;

extern const SinkKind kKafkaSink;

extern const SinkKind kKinesisSink;

// The first of each is the default.
inline constexpr std::array kSourceKinds = {
    &kFileSource,
    &kKafkaSource,

    &kPostgresSource,

    &kHttpSource,
};
inline constexpr std::array kSinkKinds = {
    &kFileSink,
    &kKafkaSink,

    &kKinesisSink,
};

}  // namespace tailrace
