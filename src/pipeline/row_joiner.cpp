#include "pipeline/row_joiner.h"

#include <xxhash.h>

#include <algorithm>

namespace tailrace {

// Messages of different places are in no order with each other, so a row may overtake them.
uint64_t RowJoiner::PlaceOf(const Message& message) const {
  const auto add = [](uint64_t place, const std::string& name) {
    return XXH3_64bits_withSeed(name.data(), name.size(), place);
  };
  if (sink_.queue) return 0;
  uint64_t place = sink_.names_shard ? message.shard : 0;
  if (sink_.names_table) place = add(place, message.destination->table);
  return sink_.names_topic ? add(place, message.destination->topic) : place;
}

std::span<const std::string_view> RowJoiner::Section(const Part& part, size_t section) const {
  const std::vector<uint32_t>& seams = part.program->seams;
  const size_t begin = section == 0 ? 0 : seams[section - 1];
  const size_t end = section == seams.size() ? part.program->spans.size() : seams[section];
  return std::span(spans_).subspan(part.first_span + begin, end - begin);
}

bool RowJoiner::CanJoin(const Group& group, const Part& part, const Message& message) const {
  const Part& first = parts_[group.first];
  const size_t seams = first.program->seams.size();
  if (first.stands_alone || part.stands_alone || seams == 0 ||
      seams != part.program->seams.size()) {
    return false;
  }
  if (sink_.queue && (group.message.destination->hash != message.destination->hash ||
                      group.message.shard != message.shard)) {
    return false;
  }
  const auto same = [](std::string_view a, std::string_view b) {
    return a.size() == b.size() && (a.data() == b.data() || a == b);
  };
  for (size_t section = 0; section <= seams; section += 2) {
    if (!std::ranges::equal(Section(first, section), Section(part, section), same)) return false;
  }
  return true;
}

void RowJoiner::Write(const Group& group, Writer& writer) const {
  static const Buffer kComma(",");
  const std::string_view comma = kComma.view();
  const Part& first = parts_[group.first];
  for (size_t section = 0; section <= first.program->seams.size(); ++section) {
    writer.Append(Section(first, section));
    if (section % 2 == 0 || Section(first, section).empty()) continue;
    for (uint32_t part = first.next; part != kNone; part = parts_[part].next) {
      writer.Append({&comma, 1});
      writer.Append(Section(parts_[part], section));
    }
  }
}

void RowJoiner::Join(Writer& writer, Writer::Mark start, std::vector<Message>& messages) {
  const std::span<const std::string_view> written = writer.Since(start);
  spans_.assign(written.begin(), written.end());
  const size_t first_message = messages.size() - parts_.size();
  groups_.clear();
  uint64_t place = 0;
  uint32_t latest = kNone;  // Of that place. Most lines have only one.
  if (!open_.empty()) open_ = {};
  for (uint32_t index = 0; index < parts_.size(); ++index) {
    Part& part = parts_[index];
    const Message& message = messages[first_message + index];
    part.first_span -= start.spans;
    if (const uint64_t its_place = PlaceOf(message); its_place != place) {
      if (latest != kNone) open_[place] = latest;
      place = its_place;
      latest = open_.try_emplace(place, kNone).first->second;
    }
    if (latest != kNone && CanJoin(groups_[latest], part, message)) {
      parts_[std::exchange(groups_[latest].last, index)].next = index;
    } else {
      latest = static_cast<uint32_t>(groups_.size());
      groups_.push_back({message, index, index});
    }
    part.message = latest;
    // It may reach any place, so no later row may overtake it.
    if (part.stands_alone && !open_.empty()) open_ = {};
  }

  writer.Rewind(start);
  messages.resize(first_message);
  for (const Group& group : groups_) {
    const size_t before = writer.mark().bytes;
    Write(group, writer);
    Message& message = messages.emplace_back(group.message);
    message.bytes = {message.bytes.data(), writer.mark().bytes - before};
  }
}

}  // namespace tailrace
