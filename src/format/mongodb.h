#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "format/connect.h"
#include "format/format.h"

// Debezium's MongoDB changes hold documents in strings. A message is first described with those as
// they are. If steps must look inside, it is unfolded: each string is replaced by what it holds.

namespace tailrace::mongodb {

void DescribeRows(const json::Object& payload, Change& change, Layout& layout);

// The key's "id" is the document's "_id". Only `declared` can tell that of a tombstone.
void DescribeKey(Layout& layout, const connect::Wrapped& key,
                 const std::vector<std::string>& declared, Change& change);

// Returns a padded line. Throws if a document is not JSON.
[[nodiscard]] std::string_view Unfold(const Layout& layout, const char* input,
                                      const kernels::Token* tokens, Arena& arena);

[[noreturn]] void FailWithoutDocument(std::string_view need);

// Writes a member of an unfolded envelope. False if it is one that every connector has.
bool EditMember(Encoding& out, const json::Node& member);

}  // namespace tailrace::mongodb
