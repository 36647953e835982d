#pragma once

#include <memory>

#include "connectors/table/routes.h"
#include "sink/sink_type.h"
#include "table/address.h"

namespace tailrace::table {

struct SinkOptions {
  Address address;
  Routes routes;
  bool stamps = true;
  bool allows_unsent = false;  // In an insert.
};

[[nodiscard]] std::unique_ptr<Sink> OpenSink(const SinkOptions& options,
                                             const SinkContext& context);
[[nodiscard]] std::unique_ptr<Sink> RehearseSink(const SinkOptions& options,
                                                 const SinkContext& context);

}  // namespace tailrace::table
