#include <algorithm>

#include "base/fail.h"
#include "config/fields.h"
#include "model/number.h"
#include "model/value.h"
#include "model/value_style.h"
#include "transform/cell_value.h"
#include "transform/routing.h"
#include "transform/steps/shaping.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

using Kind = Type::Kind;

struct Injected {
  std::string name;
  Buffer json;

  [[nodiscard]] Cell cell() const {
    Cell value{.state = json.view() == "null" ? Cell::State::kNull : Cell::State::kValue};
    value.Replace(json.view(),
                  json.view().starts_with('"') && json.view().find('\\') != std::string_view::npos);
    return value;
  }

  [[nodiscard]] Type type() const {
    const Cell value = cell();
    if (value.is_string()) return {Kind::kText};
    if (value.is_nested()) return {Kind::kJson};
    if (value.is_boolean()) return {Kind::kBoolean};
    if (ParseInteger(value.json())) return {Kind::kNumber, Type::Variety::kInt64};
    return {value.is_number() ? Kind::kNumber : Kind::kUnknown};
  }
};

// Gives the constant to the rows that have no value of their own.
struct Filler {
  void operator()(Batch& batch, Workspace& workspace) const {
    for (const uint32_t row : batch.selection) {
      const Cell& before = batch.at(own.cell, row);
      Cell& after = batch.at(cell, row);
      if (!before.known()) {
        after = UnknownLike(before);
        continue;
      }
      const bool is_empty = before.state == Cell::State::kNull || before.json() == R"("")";
      workspace.counts[step].values += is_empty ? 1 : 0;
      try {
        after = is_empty ? constant : PlainCell(before, own.type, workspace.arena);
      } catch (const Error& error) {
        after = before;
        workspace.FailRow(batch.routes[row], own.name, error.what());
      }
      after.origin = before.origin == Cell::Origin::kAssumed ? before.origin : constant.origin;
    }
  }

  BoundColumn own;
  Cell constant;
  uint32_t cell;
  StepIndex step;
};

class InjectStep final : public Step {
 public:
  void Declare(config::Options& options) override {
    options.Required("fields", {"map", "", [this](const config::Node& n) { ReadFields(n); }},
                     "Each column's name and its value, which may be any JSON.");
    options.Optional("overwrite", config::Flag(overwrite_),
                     "Without it, a row keeps a value of its own, unless that is NULL or empty.");
  }

  bool ReadWhole(const config::Node& node) override {
    if (!config::IsShortForm(node, {"fields", "overwrite"})) return false;
    ReadFields(node);
    return true;
  }

  void ReadFields(const config::Node& node) {
    for (const auto& entry : node.Entries()) {
      entry.second.Try([&] {
        if (entry.first.Text().empty()) Fail("the name is empty");
        fields_.push_back({entry.first.Text(), Buffer(config::ToJson(entry.second))});
      });
    }
  }

  void Validate(const config::Options& options) override {
    if (fields_.empty()) options.Report("fields", "the map is empty");
  }

  void Bind(Binder& binder) const override {
    for (const Injected& field : fields_) {
      const ColumnIndex column = binder.Named(field.name);
      const bool in_key =
          !binder.schema().insert_only && std::ranges::count(binder.projection().key, column) > 0;
      if (in_key && overwrite_ && binder.schema().coverage != Schema::Coverage::kNoRow) {
        binder.Refuse(fmt::format(
            "column {} is part of the key, so different rows would get the same key. Use another "
            "name, or choose another key with a `key` step first",
            Quoted(field.name)));
      }
      if (overwrite_) binder.GuardOverwrite(column);
      const bool has_own = !overwrite_ && !binder.projection().columns[column].dropped &&
                           binder.Readable(field.name, /*required=*/false, /*speculative=*/false);
      binder.Define(column, has_own ? Fill(field, column, binder) : Overwrite(field, binder));
      if (in_key) GuardKey(binder, {column}, UnknownOldRow::kStop);
    }
  }

 private:
  static Binder::Definition Overwrite(const Injected& field, Binder& binder) {
    const uint32_t cell = binder.NewCell();
    binder.Add(
        [constant = field.cell(), cell, step = binder.step()](Batch& batch, Workspace& workspace) {
          std::ranges::fill(batch.column(cell), constant);
          workspace.counts[step].values += batch.selection.size();
        });
    return {cell, field.type(), {}, fmt::format("inject {}", field.json.view())};
  }

  static Binder::Definition Fill(const Injected& field, ColumnIndex column, Binder& binder) {
    const Filler filler{binder.Read(column, "read"), field.cell(), binder.NewCell(), binder.step()};
    Binder::Definition definition{
        filler.cell,
        field.type(),
        {},
        fmt::format("fill {} {}", field.json.view(), binder.RuleOf(column))};
    // A column has one type, so it is untyped unless both of its sources agree.
    const Type own = PlainCellType(filler.own.type);
    if (own.kind != definition.type.kind) {
      definition.type = {};
    } else if (own.variety < Type::Variety::kInt16 || own.variety > Type::Variety::kInt64) {
      definition.type.variety = Type::Variety::kAny;
    }
    definition.heritage = binder.HeritageOf(column);
    binder.AddInput(column, definition.formula);
    binder.Add(filler);
    return definition;
  }

  std::vector<Injected> fields_;
  bool overwrite_ = true;
};

}  // namespace

std::unique_ptr<Step> MakeInject(const config::Node& fields) {
  auto step = std::make_unique<InjectStep>();
  step->ReadFields(fields);
  return step;
}

const StepKind kInjectStep = {"inject",
                              "Gives every row the same values. Its value may be the map of fields "
                              "alone, if those are scalars. See [Shaping](shaping.md#inject).",
                              MakeStep<InjectStep>};

}  // namespace tailrace
