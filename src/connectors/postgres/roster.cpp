#include "connectors/postgres/roster.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <utility>

#include "json/node.h"
#include "json/strings.h"

namespace tailrace::postgres {
namespace {

// In the order of State.
constexpr auto kStateNames =
    std::to_array<std::string_view>({"pending", "started", "done", "away"});

// Partitions come and go for as long as a pipeline runs, so the oldest are forgotten.
constexpr size_t kMostAway = 1000;

Roster::Entry ReadEntry(const json::Object& object) {
  const auto* state = std::ranges::find(kStateNames, object["state"].Text());
  if (state == kStateNames.end()) Fail("the state folder gives a table an unknown state");
  Roster::Entry entry{object["name"].Text(),
                      static_cast<Roster::State>(state - kStateNames.begin()),
                      object["replaces"].raw == "true"};
  for (const json::Node& oid : json::Children(object["memberships"])) {
    entry.memberships.push_back(LeadingNumber<Oid>(oid.raw));
  }
  for (const json::Node& name : json::Children(object["key"])) entry.key.push_back(name.Text());
  if (const std::vector<json::Node> root = json::Children(object["root"]); root.size() == 2) {
    entry.root = {root[0].Text(), root[1].Text()};
  }
  return entry;
}

std::string EntryJson(const Roster::Entry& entry) {
  std::vector<std::string> key(entry.key.size());
  std::ranges::transform(entry.key, key.begin(), json::Quote);
  const std::string root = entry.root
                               ? fmt::format(R"(,"root":[{},{}])", json::Quote(entry.root->space),
                                             json::Quote(entry.root->name))
                               : "";
  return fmt::format(R"({{"name":{},"state":"{}","replaces":{},"memberships":[{}],"key":[{}]{}}})",
                     json::Quote(entry.name), kStateNames.at(static_cast<size_t>(entry.state)),
                     entry.replaces, fmt::join(entry.memberships, ","), fmt::join(key, ","), root);
}

bool Overlap(const std::vector<Oid>& a, const std::vector<Oid>& b) {
  return std::ranges::find_first_of(a, b) != a.end();
}

}  // namespace

bool Covers(const SnapshotRequest& request, const PublishedTable& table) {
  return request.Covers(table.name) || (table.root && request.Covers(*table.root));
}

Roster::Roster(std::string_view json, bool snapshots) : snapshots_(snapshots) {
  const Buffer line(std::string(json) + '\n');
  for (const json::Node& node : json::Children(json::ParseLine(line.view()))) {
    entries_[LeadingNumber<Oid>(node.name)] = ReadEntry(json::Object(node));
  }
}

void Roster::Review(const std::vector<PublishedTable>& tables, const SnapshotRequest& request) {
  std::set<std::string> names_with_output;
  for (const auto& [oid, entry] : entries_) {
    if (entry.has_output()) names_with_output.insert(entry.name);
  }
  std::map<Oid, Entry> reviewed;
  for (const PublishedTable& table : tables) {
    reviewed[table.oid] =
        Reviewed(table, Covers(request, table), names_with_output.contains(table.name.Qualified()));
  }
  size_t away = 0;
  for (auto old = entries_.rbegin(); old != entries_.rend() && away < kMostAway; ++old) {
    if (!old->second.has_output()) continue;
    if (const auto [entry, added] = reviewed.insert(*old); added) {
      entry->second.state = State::kAway;
      ++away;
    }
  }
  if (reviewed != entries_) json_.reset();
  entries_ = std::move(reviewed);
}

Roster::Entry Roster::Reviewed(const PublishedTable& table, bool requested,
                               bool name_has_output) const {
  const Entry* old = Find(table.oid);
  Entry entry = old == nullptr ? Entry() : *old;
  const bool has_gap =
      entry.state == State::kAway || !Overlap(entry.memberships, table.memberships);
  if (requested || (has_gap && snapshots_)) {
    // A table that was dropped and made again takes the place of the old one's rows.
    entry.replaces = old == nullptr ? name_has_output : old->has_output();
    entry.state = State::kPending;
  } else if (has_gap) {
    entry.state = State::kDone;
  }
  entry.name = table.name.Qualified();
  entry.memberships = table.memberships;
  if (table.root) entry.root = table.root;
  return entry;
}

const Roster::Entry* Roster::Find(Oid table) const {
  const auto found = entries_.find(table);
  return found == entries_.end() ? nullptr : &found->second;
}

std::vector<Oid> Roster::ToCopy() const {
  std::vector<Oid> tables;
  for (const auto& [oid, entry] : entries_) {
    if (entry.needs_copy()) tables.push_back(oid);
  }
  return tables;
}

void Roster::AddAway(Oid table, const TableName& name) {
  Put(table, {name.Qualified(), State::kAway});
}

void Roster::SetState(Oid table, State state) {
  Entry entry = entries_[table];
  entry.state = state;
  entry.replaces &= state != State::kDone;
  Put(table, std::move(entry));
}

void Roster::SetKey(Oid table, std::vector<std::string> key) {
  Entry entry = entries_[table];
  entry.key = std::move(key);
  Put(table, std::move(entry));
}

void Roster::Put(Oid table, Entry entry) {
  if (const Entry* old = Find(table); old == nullptr || *old != entry) json_.reset();
  entries_[table] = std::move(entry);
}

const std::shared_ptr<const std::string>& Roster::Json() {
  if (json_ == nullptr) {
    std::vector<std::string> members;
    members.reserve(entries_.size());
    for (const auto& [oid, entry] : entries_)
      members.push_back(fmt::format(R"("{}":{})", oid, EntryJson(entry)));
    json_ = std::make_shared<const std::string>(fmt::format("{{{}}}", fmt::join(members, ",")));
  }
  return json_;
}

}  // namespace tailrace::postgres
