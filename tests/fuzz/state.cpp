// What a run reads back from an earlier one. The input is read as a memo, as a saved table and as a
// PostgreSQL bookmark.

#include <string>

#include "connectors/postgres/bookmark.h"
#include "state/memo.h"
#include "state/saved_table.h"
#include "tests/fuzz/fuzz.h"

namespace tailrace::fuzz {
namespace {

SavedTable ReadTable(std::string_view text) {
  return SavedTable::Read(json::ParseLine(Padded(text, "\n").view()));
}

void CheckTable(std::string_view text) {
  SavedTable table;
  if (!Accepts([&] { table = ReadTable(text); })) return;
  const std::string saved = table.ToJson();
  Require(ReadTable(saved).ToJson() == saved, "a table that was read can be saved");
}

void CheckBookmark(std::string_view text) {
  postgres::Bookmark bookmark;
  if (!Accepts([&] { bookmark = postgres::Bookmark::Parse(text); })) return;
  const std::string saved = bookmark.Json();
  Require(postgres::Bookmark::Parse(saved).Json() == saved,
          "a bookmark that was read can be saved");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input = TextOf(data, size);
  Accepts([&] { std::ignore = UnpackMemo(input); });
  if (size % 16 == 0) Require(UnpackMemo(PackMemo(input)) == input, "a memo keeps its text");
  CheckTable(input);
  CheckBookmark(input);
  return 0;
}

}  // namespace tailrace::fuzz
