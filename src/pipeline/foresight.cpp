#include "pipeline/foresight.h"

#include <algorithm>
#include <set>

#include "base/names.h"

namespace tailrace {
namespace {

bool IsLimited(const Chain::Link& link) {
  return !link.tables.empty() || !link.exclude_tables.empty();
}

}  // namespace

void ReportCertainProblems(const Chain& chain, const Feed& feed, std::set<std::string> names,
                           config::Document& document) {
  names.insert(feed.table);
  const auto& links = chain.links();
  const bool any_limited = std::ranges::any_of(links, IsLimited);
  const bool any_excludes =
      std::ranges::any_of(links, [](const auto& link) { return !link.exclude_tables.empty(); });
  for (const std::string& name : names) {
    const TableName table = TableName::Parse(name);
    // The real table may have a fuller name than this, and so be spared a step or get another.
    const bool exact = !table.space.empty() && feed.tables.Names(name);
    if (any_excludes && !exact) continue;
    for (const Plan::Problem& problem : chain.Compile(DeclaredSchema(table, feed)).problems) {
      const Chain::Link& link = links[problem.step];
      if (problem.kind == Plan::Problem::Kind::kLeakingOrder) {
        document.Report(link.place, problem.cause);
      } else if (exact || (!any_limited && feed.tables.Names(name))) {
        document.Report(link.place, "table " + Quoted(name) + ": " + problem.cause);
      }
    }
  }
}

}  // namespace tailrace
