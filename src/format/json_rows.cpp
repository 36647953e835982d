#include "base/fail.h"
#include "format/format.h"

namespace tailrace {
namespace {

Change Describe(Layout& layout) {
  if (layout.value.is_null() && layout.key.has_value()) {
    return {.operation = Operation::kTombstone,
            .coverage = Schema::Coverage::kPartial,
            .insert_only = true};
  }
  if (!layout.value.is_object()) Fail("a row of `format: json` must be a JSON object");
  return {.coverage = Schema::Coverage::kSparse,
          .after = json::Object(layout.value),
          .insert_only = true};
}

void Encode(Encoding& out) {
  if (out.rendering() == Rendering::kKeyOnlyDelete) {
    Fail("this is a tombstone, which the sink cannot hold, and plain rows have no other delete");
  }
  if (out.layout().value.is_null()) {
    out.Copy(out.layout().value);
  } else if (out.layout().loose_row != 0) {
    out.Add({Program::Value::Code::kLooseRow});
  } else {
    out.Row(json::Object(out.layout().value), Program::Image::kNew);
  }
}

}  // namespace

const Format kJsonFormat = {"json", /*has_placeholders=*/false, Describe, Encode};

}  // namespace tailrace
