#include "base/fail.h"
#include "format/format.h"

namespace tailrace {
namespace {

Change Describe(Layout& layout) {
  if (!layout.value.is_object()) Fail("a row of `format: json` must be a JSON object");
  return {.coverage = Schema::Coverage::kSparse,
          .after = json::Object(layout.value),
          .insert_only = true};
}

void Encode(Encoding& out) {
  if (out.layout().loose_row != 0) {
    out.Add({Program::Value::Code::kLooseRow});
  } else {
    out.Row(json::Object(out.layout().value), Program::Image::kNew);
  }
}

}  // namespace

const Format kJsonFormat = {"json", /*has_placeholders=*/false, Describe, Encode};

}  // namespace tailrace
