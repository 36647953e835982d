#include "config/fields.h"
#include "transform/routing.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

void RequireValues(const RoutingColumn& column, Batch& batch, Workspace& workspace) {
  const std::span<const Cell> cells = batch.column(column.cell);
  for (const uint32_t row : batch.selection) {
    if (!column.Usable(cells[row])) {
      // A delete can go to every shard or subtable, but not to every key.
      column.Doubt(batch.routes[row], /*can_guess=*/false);
    } else if (cells[row].state == Cell::State::kNull) {
      Route& route = batch.routes[row];
      if (route.failure == 0 && !route.undecided) {
        route.null_key = true;
        route.doubted_by = column.step;
      }
      workspace.FailRow(route, column.name,
                        "the `key` step makes it part of the key, but it is NULL");
    }
  }
}

class KeyStep final : public Step {
 public:
  void Declare(config::Options& options) override {
    options.Required("columns", config::ColumnNames(columns_),
                     "The new key. Listing columns declares them unique and never NULL.");
    routing_.Declare(options);
    options.Optional("never_reused", config::Flag(never_reused_),
                     "Declares that no key passes from one row to another, which a source with "
                     "several partitions needs.");
  }

  void Bind(Binder& binder) const override {
    const std::vector<ColumnIndex> key = routing_.Find(binder, columns_);
    if (key.empty()) return;
    binder.Add([columns = routing_.Read(binder, key, "new key")](Batch& batch, Workspace& space) {
      for (const RoutingColumn& column : columns) RequireValues(column, batch, space);
    });
    binder.ReplaceKey(key, never_reused_);
    binder.Rule("key");
    binder.PlaceBy(key);
  }

 private:
  config::Patterns columns_;
  RoutingOptions routing_;
  bool never_reused_ = false;
};

}  // namespace

const StepKind kKeyStep = {"key", "Replaces the primary key.", MakeStep<KeyStep>};

}  // namespace tailrace
