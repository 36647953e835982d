#pragma once

namespace tailrace {

// What a plan must know of the sink.
struct Outlet {
  bool keyed = false;          // It writes keys.
  bool merges_shards = false;  // Shards share a topic or a stream, in no order with each other.
  bool whole_rows = false;     // It writes each value anew, in another format.
};

}  // namespace tailrace
