#include <charconv>

#include "config/fields.h"
#include "kernels/json_utf8.h"
#include "model/number.h"
#include "model/value.h"
#include "transform/routing.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

constexpr size_t kLongestValue = 1024;

std::string_view LegacyText(const Cell& cell, Type type, std::string_view text, Arena& arena) {
  if (cell.state == Cell::State::kNull) return text.substr(0, 0);
  if ((type.kind != Type::Kind::kFloat && type.kind != Type::Kind::kDouble) || !IsNumeral(text)) {
    return text;
  }
  const std::span<char> plain = arena.Allocate(kLongestValue);
  return {plain.data(), std::to_chars(plain.data(), plain.data() + plain.size(), ToDouble(text),
                                      std::chars_format::fixed)
                            .ptr};
}

class SplitStep final : public Step {
 public:
  void Declare(config::Options& options) override {
    options.Required("columns", config::ColumnNames(columns_),
                     "The columns whose texts follow the table's name, in this order.");
    options.Optional("separator", config::Text(separator_), "What comes before each text.");
    options.Optional("legacy", config::Flag(legacy_),
                     "Data Transfer's `useLegacyLf`: the name is only the texts, joined by `/`, "
                     "with NULL empty and floats without an exponent.");
    routing_.Declare(options);
  }

  void Bind(Binder& binder) const override {
    const std::vector<ColumnIndex> found = routing_.Find(binder, columns_);
    if (found.empty()) return;
    binder.Add([this, columns = routing_.Read(binder, found, "names the subtable")](
                   Batch& batch, Workspace& workspace) { Split(columns, batch, workspace); });
    binder.Split(found, /*keep_parent_name=*/!legacy_);
    binder.PlaceBy(found);
    binder.Rule(legacy_ ? "legacy split" : "split " + separator_);
  }

 private:
  void Split(const std::vector<RoutingColumn>& columns, Batch& batch, Workspace& workspace) const {
    Arena& arena = workspace.arena;
    const size_t count = batch.selection.size();
    const std::span<bool> unknown = arena.Make<bool>(count);
    // The first part is what earlier steps added to the name.
    const auto parts = arena.Allocate<std::span<std::string_view>>(1 + columns.size());
    parts[0] = arena.Allocate<std::string_view>(count);
    for (size_t i = 0; i < count; ++i) parts[0][i] = batch.routes[batch.selection[i]].subtable;
    for (size_t c = 0; c < columns.size(); ++c) {
      const std::span<std::string_view> texts = RoutingTexts(columns[c], batch, workspace, unknown);
      for (size_t i = 0; i < count; ++i) {
        texts[i] = NamePart(columns[c], texts[i], batch.selection[i], batch, workspace);
      }
      parts[1 + c] = texts;
    }
    const auto names = JoinTexts(parts, legacy_ ? "/" : Escaped(separator_, arena), arena);
    for (size_t i = 0; i < count; ++i) {
      Route& route = batch.routes[batch.selection[i]];
      route.subtable = names[i].substr(legacy_ && route.subtable.empty() ? 1 : 0);
      route.every_subtable |= unknown[i];
    }
  }

  std::string_view NamePart(const RoutingColumn& column, std::string_view text, uint32_t row,
                            Batch& batch, Workspace& workspace) const {
    if (text.size() > kLongestValue) {
      workspace.FailRow(batch.routes[row], column.name,
                        "the value is longer than 1024 bytes, too long for a subtable's name");
      return {};
    }
    if (column.type.kind == Type::Kind::kBytes && !kernels::IsUtf8(text)) {
      workspace.FailRow(batch.routes[row], column.name,
                        "the bytes are not UTF-8, so they cannot name a subtable");
    }
    if (legacy_) text = LegacyText(batch.at(column.cell, row), column.type, text, workspace.arena);
    return Escaped(text, workspace.arena);
  }

  config::Patterns columns_;
  std::string separator_ = "/";
  bool legacy_ = false;
  RoutingOptions routing_;
};

}  // namespace

const StepKind kSplitStep = {"split", "Makes one subtable for each value, such as `orders/emea`.",
                             MakeStep<SplitStep>};

}  // namespace tailrace
