#include "base/fail.h"
#include "config/fields.h"
#include "transform/mapping/mapped_columns.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

class CastStep final : public Step {
 public:
  void Declare(config::Options& options) override {
    options.Required("column_types",
                     {mapping::kColumnTypesForm, "", [this](const config::Node& n) { Read(n); }},
                     "Keboola's list of `source`, `type`, `length`, `nullable`, "
                     "`convert_empty_values_to_null` and `destination`.");
    options.Optional("if_present", config::Flag(if_present_), "Lets a table lack a named column.");
  }

  bool ReadWhole(const config::Node& node) override {
    if (!node.is_list() && !config::IsShortForm(node, {"column_types", "if_present"})) return false;
    Read(node);
    return true;
  }

  [[nodiscard]] bool depends_on_shape() const override { return columns_.renames(); }

  void Bind(Binder& binder) const override {
    mapping::MappedColumns::Places places = columns_.Find(binder, if_present_);
    columns_.Bind(places, binder);
  }

 private:
  void Read(const config::Node& node) {
    if (node.is_list() ? node.Items().empty() : node.Entries().empty()) Fail("no column is listed");
    std::vector<mapping::ColumnMapping> columns;
    mapping::ColumnTypes(columns).read(node);
    columns_ = mapping::MappedColumns(std::move(columns));
  }

  mapping::MappedColumns columns_;
  bool if_present_ = false;
};

}  // namespace

const StepKind kCastStep = {"cast",
                            "Converts columns to other types. Its value may be `column_types` "
                            "alone. See [Shaping](shaping.md#cast).",
                            MakeStep<CastStep>};

}  // namespace tailrace
