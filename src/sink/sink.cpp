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

Destination Destination::WithTopic(const std::string& chosen) const {
  Destination destination(table, chosen.empty() ? topic : chosen, of_table);
  destination.topic_is_set = !chosen.empty();
  destination.hash += destination.topic_is_set ? 1 : 0;
  return destination;
}

}  // namespace tailrace
