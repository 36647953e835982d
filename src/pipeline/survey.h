#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "model/row.h"
#include "pipeline/sequencer.h"
#include "tailrace/report.h"
#include "transform/chain.h"

namespace tailrace {

// Gathers what `check` reports, by watching a run or from a catalog.
class Survey {
 public:
  explicit Survey(const Chain& chain) : chain_(chain) {}

  [[nodiscard]] Sequencer::Options options();
  // Plans the tables that a source lists, and returns what the rules matched. `saved` learns
  // which of its tables are among them.
  Tally AddSamples(const Job& job, const std::vector<std::string>& samples,
                   Ledger* saved = nullptr);
  [[nodiscard]] CheckReport Finish(Summary summary);

  // The output of the listed tables by name, where it does not depend on their rows.
  using Forms = std::map<std::string, RowForm>;
  [[nodiscard]] const Forms& forms() const { return forms_; }

 private:
  void AddPlan(const Plan& plan);
  void AddForm(const Plan& plan);
  void AddError(const std::string& place, const std::string& cause);
  [[nodiscard]] TableReport Describe(const Plan& plan) const;

  const Chain& chain_;
  CheckReport report_;
  Forms forms_;
  std::set<std::string> causes_;
  std::set<uint64_t> plans_;
  // The first plan of each table that has shown no whole row.
  NameMap<TableReport> partial_;
  NameMap<size_t> reported_;
  NameMap<std::unordered_set<std::string>> merged_columns_;
};

}  // namespace tailrace
