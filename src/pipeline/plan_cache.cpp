#include "pipeline/plan_cache.h"

#include <xxhash.h>

#include <algorithm>

#include "format/connect.h"
#include "format/derived_name.h"
#include "format/parcel.h"
#include "format/record.h"
#include "json/strings.h"

namespace tailrace {
namespace {

// Enough for thousands of tables. Sizes are estimates.
constexpr size_t kMostBytes = size_t{128} << 20;
constexpr size_t kBytesForEachColumn = 256;
constexpr size_t kBytesForEachEntry = 512;

}  // namespace

PlanCache::PlanCache(const Job& job, Tally& tally)
    : job_(job),
      tally_(tally),
      decoder_(job.feed, job.settings.limits.message_bytes, job.prediction) {}

bool PlanCache::full() const { return bytes_ + decoder_.bytes() > kMostBytes; }

Recipe& PlanCache::AddRecipe(uint32_t number) {
  const Layout& layout = decoder_.layout(number);
  if (number >= recipes_.size()) recipes_.resize(number + 1);
  Recipe& recipe = *(recipes_[number] = std::make_unique<Recipe>());
  bytes_ += sizeof(Recipe) + sizeof(Layout);
  recipe.layout = &layout;
  recipe.operation = layout.operation;
  if (layout.has_table()) {
    tally_.matched_rules.insert(layout.matched_rules.begin(), layout.matched_rules.end());
    Join(recipe, PlanFor(layout));
  } else {
    recipe.destination = Destination({}, layout.topic, false);
  }
  return recipe;
}

void PlanCache::Join(Recipe& recipe, CachedPlan& cached) const {
  const Layout& layout = *recipe.layout;
  const Plan& plan = cached.plan;
  const Projection& projection = plan.projection;
  recipe.cached = &cached;
  recipe.destination =
      Destination(projection.table.Qualified(),
                  FollowRename(layout.topic, layout.schema.table, projection.table), true);
  if (job_.sink.names_shard && !job_.sink.queue && projection.shards == 0) {
    recipe.recorded_shard = layout.exemplar.SlotOf(layout.record["shard"]);
  }
  recipe.needs_checks = job_.rules.has_steps && (plan.source_name.empty() || layout.scalar_key);
  if (layout.operation == Operation::kTruncate) return;
  if (plan.dropped_by == kNoStep && plan.problems.empty()) {
    recipe.reader.emplace(layout, projection, job_.placeholder);
  }

  const bool has_key = connect::Wrapped::OfKey(layout.key).payload.has_value();
  const bool key_needs_types =
      layout.untyped_key && std::ranges::any_of(layout.schema.key, [&](ColumnIndex column) {
        return layout.schema.columns[column].type.is_logical() &&
               (plan.routes || projection.columns[column].rewritten);
      });
  recipe.keying = {.key_decides_place = plan.routes || (job_.outlet.keyed && !has_key),
                   .writes_tombstones = job_.writes_tombstones && has_key,
                   .replaces_tombstones =
                       !job_.writes_tombstones || !plan.keys_place_rows || key_needs_types ||
                       ((layout.unnamed_in_record || layout.opaque_key) && job_.rules.has_steps)};
  recipe.tracks_key =
      has_key && !layout.schema.insert_only &&
      (recipe.keying.replaces_tombstones || layout.operation == Operation::kTombstone);
  if (!recipe.tracks_key) return;
  recipe.has_unnoted_alias = layout.outside_name != plan.source_name &&
                             !layout.outside_name.empty() && job_.rules.has_steps;
  recipe.name_in_doubt = layout.outside_name_in_doubt && !job_.settings.Names(layout.schema.table);
  recipe.key_begin = layout.exemplar.AnchorOf(layout.key.begin());
  recipe.key_end = layout.exemplar.AnchorOf(layout.key.end());
  recipe.key_seed = XXH3_64bits(layout.outside_name.data(), layout.outside_name.size());
}

CachedPlan& PlanCache::PlanFor(const Layout& layout) {
  CachedPlan& whole = PlanFor(layout.schema);
  const auto lacking = std::ranges::count(whole.plan.problems, Plan::Problem::Kind::kNoColumnToHide,
                                          &Plan::Problem::kind);
  if (lacking == 0 || !layout.may_omit) return whole;
  Schema partial = layout.schema;
  partial.coverage = Schema::Coverage::kPartial;
  return PlanFor(partial);
}

CachedPlan& PlanCache::PlanFor(const Schema& schema) {
  const uint64_t fingerprint = schema.Fingerprint();
  // The hash alone must not choose the plan: a collision could switch a mask off.
  for (auto [entry, end] = plans_.equal_range(fingerprint); entry != end; ++entry) {
    if (entry->second.plan.schema == schema) return entry->second;
  }
  Plan plan = job_.chain.Compile(schema, job_.outlet);
  tally_.matched_rules.insert(plan.matched_rules.begin(), plan.matched_rules.end());
  bytes_ += sizeof(CachedPlan) + kBytesForEachEntry + kBytesForEachColumn * schema.columns.size();
  Noted* noted = &noted_[plan.source_name];
  return plans_.emplace(fingerprint, CachedPlan{std::move(plan), noted})->second;
}

Program PlanCache::Compile(const Recipe& recipe, Rendering rendering) {
  static const Projection kNoTable;
  const Projection& projection =
      recipe.cached != nullptr ? recipe.cached->plan.projection : kNoTable;
  const Format& format = *job_.feed.format;
  // Without its key, a tombstone can be written only as a delete.
  if (recipe.operation == Operation::kTombstone && !job_.writes_tombstones) {
    rendering = Rendering::kKeyOnlyDelete;
  }
  Encoding out(*recipe.layout, projection, rendering, job_.rules, tally_.removed_members);
  if (job_.sink.queue) {
    EncodeParcel(format, out);
  } else if (job_.outlet.keyed) {
    EncodeRecord(format, out);
  } else {
    format.encode(out);
  }
  out.Literal("\n");
  return out.Finish();
}

std::pair<const std::string, Recipe::Subtable>& PlanCache::SubtableFor(Recipe& recipe,
                                                                       std::string_view name) {
  if (const auto known = recipe.subtables.find(name); known != recipe.subtables.end()) {
    return *known;
  }
  bytes_ += kBytesForEachEntry + 3 * name.size();
  return *recipe.subtables.emplace(name, Recipe::Subtable{SubtableOf(recipe.destination, name)})
              .first;
}

Destination SubtableOf(const Destination& parent, std::string_view subtable) {
  const std::string suffix = json::Unescape(subtable);
  return {parent.table + suffix, parent.topic.empty() ? "" : parent.topic + suffix, true};
}

}  // namespace tailrace
