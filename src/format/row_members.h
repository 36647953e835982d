#pragma once

#include <string_view>

#include "base/arena.h"
#include "model/projection.h"
#include "model/row.h"

// What a feed's schema says of the inside of a row's columns.

namespace tailrace {

// Fills in `hint` and `members`, as the steps have left them.
void DescribeInside(const Schema& schema, const Projection& projection, ColumnIndex index,
                    RowForm::Column& column);

// Whether DecodeMembers could change a value.
[[nodiscard]] bool HasEncodedMembers(const RowForm::Column& column);

// The JSON, with a string of its ValueText for each decimal or time that Connect has encoded.
[[nodiscard]] std::string_view DecodeMembers(std::string_view json, const RowForm::Column& column,
                                             Arena& arena);

}  // namespace tailrace
