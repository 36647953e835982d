#include "connectors/kafka/topic_selection.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/fail.h"
#include "base/names.h"
#include "connectors/kafka/topic_name.h"

namespace tailrace::kafka {
namespace {

bool Matches(const RE2& pattern, const std::string& topic) {
  const bool of_brokers = topic == "__consumer_offsets" || topic == "__transaction_state" ||
                          topic == "__share_group_state";
  return !of_brokers && RE2::FullMatch(topic, pattern);
}

}  // namespace

void TopicSelection::Add(const std::string& text) {
  if (IsTopicName(text)) {
    names_.push_back(text);
    return;
  }
  if (text.find_first_of(R"(\^$*+?()[]{}|)") == std::string::npos) {
    Fail("{} is not a pattern, and {}", Quoted(text), kTopicNameRule);
  }
  auto pattern = std::make_shared<const RE2>(text, RE2::Quiet);
  if (!pattern->ok()) Fail("{} is not a valid pattern: {}", Quoted(text), pattern->error());
  patterns_.push_back(std::move(pattern));
}

Topics TopicSelection::Select(Topics all) const {
  std::erase_if(all, [&](const auto& topic) {
    return std::ranges::find(names_, topic.first) == names_.end() &&
           std::ranges::none_of(patterns_, [&](const auto& p) { return Matches(*p, topic.first); });
  });
  return all;
}

void TopicSelection::ReportMissing(const Topics& all, const Monitor& monitor) const {
  for (const std::string& name : names_) {
    if (all.contains(name)) continue;
    std::vector<std::string_view> known;
    for (const auto& [topic, partitions] : all) known.emplace_back(topic);
    Fail<ConfigError>(
        "the Kafka source: the topic {} does not exist, or this user may not see it{}. Create it, "
        "or correct `topics`",
        Quoted(name), DidYouMean(name, known));
  }
  for (const auto& pattern : patterns_) {
    if (std::ranges::none_of(all, [&](const auto& t) { return Matches(*pattern, t.first); })) {
      monitor.Warn(fmt::format("the Kafka source: no topic matches the pattern {} yet",
                               Quoted(pattern->pattern())));
    }
  }
}

}  // namespace tailrace::kafka
