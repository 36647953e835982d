// Paths into JSON. The first line is a pattern, and the second a column's value.

#include <yaml-cpp/yaml.h>

#include <string>

#include "json/node.h"
#include "tests/fuzz/fuzz.h"
#include "transform/document_editor.h"

namespace tailrace {
namespace {

using Seen = DocumentEditor::Seen;

struct Edited {
  std::string json;
  Seen seen;
};

Edited Edit(const DocumentEdit& edit, std::string_view json) {
  const fuzz::Padded input(json);
  Workspace workspace;
  DocumentEditor editor(edit, workspace);
  Cell cell{.state = Cell::State::kValue};
  cell.Replace(input.view(), json.find('\\') != std::string_view::npos);
  editor.Edit(cell);
  workspace.hmac.Flush();
  const fuzz::Padded line(cell.json(), "\n");
  fuzz::Require(fuzz::Accepts([&] { std::ignore = json::ParseLine(line.view()); }),
                "the result is JSON");
  return {std::string(cell.json()), editor.seen().front()};
}

void Check(const config::Pattern& pattern, std::string_view json) {
  static const kernels::HmacKey kKey = kernels::MakeHmacKey("salt");
  static const Mask kHash;
  DocumentEdit edit{{.rules = {{&pattern, &kKey}}}, {.name = "p"}};

  const Edited dropped = Edit(edit, json);
  const Edited again = Edit(edit, dropped.json);
  fuzz::Require(again.json == dropped.json, "dropping twice is dropping once");
  fuzz::Require(pattern.path()->each || again.seen != Seen::kFound, "what is dropped is gone");
  fuzz::Require(dropped.seen == Seen::kFound || dropped.json == json, "all else is untouched");

  edit.mask = &kHash;
  const Edited masked = Edit(edit, json);
  edit.mask = nullptr;
  fuzz::Require(Edit(edit, masked.json).json == dropped.json, "a mask changes only what matches");

  edit.paths.keeps = edit.paths.strict = true;
  const Edited kept = Edit(edit, json);
  fuzz::Require(Edit(edit, kept.json).json == kept.json, "keeping twice is keeping once");
}

}  // namespace
}  // namespace tailrace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tailrace;
  constexpr size_t kLongestPattern = 64;
  std::string_view rest = fuzz::TextOf(data, size);
  const std::string text(fuzz::TakeUntil('\n', rest).substr(0, kLongestPattern));
  const fuzz::Padded line(fuzz::TakeUntil('\n', rest), "\n");
  fuzz::Accepts([&] {
    config::Document document("pipeline.yaml");
    const config::Node where(YAML::Node(), document, {});
    const auto pattern = config::Pattern::Parse(text, config::Rule::Subject::kColumn, where);
    const json::Node value = json::ParseLine(line.view());
    if (pattern.path() != nullptr && pattern.path()->Enters("p")) Check(pattern, value.raw);
  });
  return 0;
}
