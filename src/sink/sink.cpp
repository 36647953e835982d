#include "sink/sink.h"

#include <xxhash.h>

#include <utility>

namespace tailrace {

Destination::Destination(std::string table_name, std::string topic_name, bool is_of_table)
    : table(std::move(table_name)),
      topic(std::move(topic_name)),
      of_table(is_of_table),
      hash(XXH3_64bits_withSeed(
          topic.data(), topic.size(),
          XXH3_64bits_withSeed(table.data(), table.size(), of_table ? 1 : 0))) {}

}  // namespace tailrace
