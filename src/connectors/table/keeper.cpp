#include "connectors/table/keeper.h"

#include <algorithm>

#include "base/fail.h"
#include "base/names.h"
#include "model/number.h"

namespace tailrace::table {
namespace {

std::string MarkOf(const Keeping& keeping, std::string_view part) {
  return fmt::format("{}/{}", keeping.name, part);
}

std::optional<std::string> UnlessEmpty(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

std::optional<int64_t> OffsetIn(std::string_view value) {
  return ParseInteger(value.substr(0, value.find(' ')));
}

// A group's name may hold a slash, and so begin with another's. A topic's cannot.
std::map<std::string, std::string> OwnMarks(Catalog& catalog, const Keeping& keeping) {
  const std::string prefix = MarkOf(keeping, "");
  std::map<std::string, std::string> marks = catalog.MarksUnder(prefix);
  std::erase_if(marks, [&](const auto& mark) {
    return std::ranges::count(mark.first.substr(prefix.size()), '/') > 1;
  });
  return marks;
}

[[noreturn]] void FailOvertaken() {
  Fail<Outage>("the position in the database was moved by another run");
}

}  // namespace

void Recall(Storage& storage, Keeping& keeping) {
  Catalog& catalog = storage.catalog();
  std::vector<Catalog::Entry> tables = catalog.Entries();
  std::erase_if(tables, [&](const Catalog::Entry& entry) { return entry.writer != keeping.name; });
  const size_t loaded = tables.size();
  std::erase_if(tables, [&](const auto& entry) {
    return storage.database().Describe(entry.name).has_value();
  });
  const std::vector<Catalog::Entry>& dropped = tables;
  const bool lost_all = loaded > 0 && dropped.size() == loaded;
  if (!dropped.empty() && !lost_all && !keeping.accepts_loss) {
    Fail<ConfigError>(
        "table {} has been dropped since this pipeline loaded it, so going on would leave out its "
        "earlier rows.\n  Drop the pipeline's other tables too, to load them all anew, or run once "
        "with --snapshot (for a postgres source) or --accept-changes.",
        Quoted(dropped.front().id));
  }

  std::map<std::string, std::string> marks = OwnMarks(catalog, keeping);
  if (lost_all || (marks.empty() && keeping.was_kept)) {
    constexpr std::string_view kLost =
        "the sink's database no longer has what this pipeline loaded";
    if (!keeping.can_start_again) {
      Fail<ConfigError>(
          "{}, and the slot has moved on.\n  If it is the right database, run once with --snapshot "
          "and no table names, to copy every table.",
          kLost);
    }
    catalog.monitor().Warn(fmt::format("{}, so it starts again", kLost));
    for (const auto& [name, value] : std::exchange(marks, {})) catalog.RemoveMark(name);
  } else if (!marks.empty() && !keeping.was_kept && !keeping.by_partition) {
    catalog.monitor().Warn(
        "the state folder is new, so the run goes on from the position in the sink's database. To "
        "start again, drop the pipeline's tables, or give the folder another name");
  }
  for (const Catalog::Entry& entry : dropped) catalog.Forget(entry);
  storage.Commit();
  keeping.position = marks[MarkOf(keeping, "position")];
  keeping.history = marks[MarkOf(keeping, "history")];
}

std::vector<KeptOffset> RecallOffsets(Storage& storage, const Keeping& keeping) {
  std::vector<KeptOffset> offsets;
  for (const auto& [name, value] : OwnMarks(storage.catalog(), keeping)) {
    const std::string place = name.substr(MarkOf(keeping, "").size());
    const size_t slash = place.find('/');
    if (slash == std::string::npos) continue;
    const std::optional<int64_t> partition = ParseInteger(place.substr(slash + 1));
    const std::optional<int64_t> next = OffsetIn(value);
    if (!partition || !next) Fail("the mark {} in the sink's database is damaged", Quoted(name));
    const size_t space = value.find(' ');
    offsets.push_back({place.substr(0, slash), static_cast<int32_t>(*partition), *next,
                       space == std::string::npos ? "" : value.substr(space + 1)});
  }
  return offsets;
}

Keeper::Keeper(Storage& storage, const Keeping& keeping)
    : storage_(storage),
      keeping_(keeping),
      position_(UnlessEmpty(keeping.position)),
      history_(UnlessEmpty(keeping.history)) {}

void Keeper::Keep(const Position& position) {
  if (!keeping_.by_partition) {
    Move(MarkOf(keeping_, "position"), position_, position.saved);
    if (position.history != history_) Move(MarkOf(keeping_, "history"), history_, position.history);
    return;
  }
  for (const Position::Offset& offset : position.offsets) {
    const std::string mark =
        MarkOf(keeping_, fmt::format("{}/{}", offset.partition->topic, offset.partition->number));
    std::optional<std::string> kept = storage_.Mark(mark);
    if (kept && OffsetIn(*kept) != offset.previous) FailOvertaken();
    Move(mark, kept, fmt::format("{} {}", offset.next, offset.memo));
  }
}

void Keeper::Move(const std::string& mark, std::optional<std::string>& kept,
                  const std::string& value) {
  if (!storage_.SetMark(mark, kept, value)) FailOvertaken();
  kept = value;
}

}  // namespace tailrace::table
