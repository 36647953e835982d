#include "transform/shaping/flatten.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "config/fields.h"
#include "transform/routing.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

class FlattenStep final : public Step {
 public:
  void Declare(config::Options& options) override {
    options.Optional("separator", config::NonEmptyText(separator_),
                     "What stands between the parts of a name.");
    options.Optional("columns", config::ColumnPatterns(columns_),
                     "The columns to open. Without it, all but the key's.");
    options.Optional("exclude_columns", config::ColumnPatterns(excluded_),
                     "Columns to leave as they are.");
    options.Optional("max_depth", config::Integer(depth_, 1, kernels::kMaxJsonDepth),
                     "How many levels are opened.");
    routing_.DeclarePolicy(options, /*is_filter=*/false);
  }

  [[nodiscard]] bool depends_on_shape() const override { return true; }

  void Bind(Binder& binder) const override {
    std::vector<bool> chosen(binder.projection().columns.size());
    for (const ColumnIndex column :
         columns_.empty() ? binder.AllColumns(excluded_)
                          : binder.FindAll(columns_, Binder::Purpose::kConvert, false, excluded_)) {
      chosen[column] = shaping::MayHoldObject(binder.projection().columns[column].type);
    }
    for (const ColumnIndex column : binder.projection().key) chosen[column] = false;
    std::vector<ColumnIndex> columns = binder.RowColumns();
    std::erase_if(columns, [&](ColumnIndex column) { return !chosen[column]; });

    shaping::FlatRules rules;
    rules.reach = {depth_};
    rules.name_of = [this](shaping::Path path) {
      return fmt::to_string(fmt::join(path, separator_));
    };
    rules.separator = separator_;
    rules.assumes_same_members = routing_.unknown_old_row == UnknownOldRow::kAssumeUnchanged;
    shaping::Flatten(columns, rules, binder);
  }

 private:
  std::string separator_ = ".";
  config::Patterns columns_;
  config::Patterns excluded_;
  size_t depth_ = kernels::kMaxJsonDepth;
  RoutingOptions routing_;
};

}  // namespace

const StepKind kFlattenStep = {
    "flatten", "Makes a column of each value in nested objects. See [Shaping](shaping.md#flatten).",
    MakeStep<FlattenStep>};

}  // namespace tailrace
