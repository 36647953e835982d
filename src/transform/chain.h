#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/options.h"
#include "config/pattern.h"
#include "transform/outlet.h"
#include "transform/plan.h"
#include "transform/step.h"

namespace tailrace {

// The steps of a pipeline, in order.
class Chain {
 public:
  struct Link {
    const StepKind* kind;
    std::unique_ptr<Step> step;
    config::Place place;
    std::string label;  // "mask (orders.yaml:9)"
    config::Patterns tables;
    config::Patterns exclude_tables;
    std::vector<std::string> named_columns;

    void DeclareSelection(config::Options& options);
  };

  // Reads `transforms`.
  void Read(const config::Node& list);
  // Adds a step for all tables, which a key elsewhere in the file stands for.
  enum class End : uint8_t { kFirst, kLast };
  void Add(End end, const StepKind& kind, std::unique_ptr<Step> step, std::string_view key,
           const config::Node& where);

  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  [[nodiscard]] bool hides() const;
  // Whether what is hidden depends on a table's name.
  [[nodiscard]] bool hides_by_table() const;
  [[nodiscard]] bool depends_on_shape() const;
  [[nodiscard]] bool counts_messages() const;
  [[nodiscard]] bool sets_topic() const;
  // The first step that has this need, or null.
  [[nodiscard]] const Link* Needing(bool Step::Needs::* need) const;

  // Never throws: what is wrong goes into the plan.
  [[nodiscard]] Plan Compile(const Schema& schema, Outlet outlet = {}) const;

  // That plan, and then those of the table's copies.
  [[nodiscard]] std::vector<Plan> CompileWithCopies(const Schema& schema, Outlet outlet = {}) const;

  // The table's name in the output, or nothing if it is dropped.
  [[nodiscard]] std::optional<TableName> OutputName(const TableName& table) const;
  // The plan that a table's names alone give.
  [[nodiscard]] Plan CompileNames(const Lineage& names) const;
  // The output name of the table, or else of a copy. Nothing, if none of its rows can leave.
  [[nodiscard]] std::optional<TableName> AnyOutputName(const Lineage& names) const;
  // The label of a step that hides something of a table under `known` and not under `seen`.
  [[nodiscard]] std::optional<std::string> LapsedStep(const Lineage& known,
                                                      const Lineage& seen) const;

  // `mask (orders.yaml:9): there is no column…`
  [[nodiscard]] std::string Describe(const Plan::Problem& problem) const;
  // All of them, a line each.
  [[nodiscard]] std::string Problems(const Plan& plan) const;

 private:
  // What the steps do to a table's name, which is known before any of them binds.
  struct Naming;

  void ReadLink(const config::Node& item);
  [[nodiscard]] std::vector<TableName> WithLaterNames(std::vector<TableName> names,
                                                      const Link& link) const;
  [[nodiscard]] Naming Name(Plan& plan) const;

  std::vector<Link> links_;
};

}  // namespace tailrace
