// The CSV reader. The first byte chooses the dialect and the limit, and the second how the text
// arrives.

#include "json/node.h"
#include "kernels/json_utf8.h"
#include "source/csv_cutter.h"
#include "tests/fuzz/cutting.h"

namespace tailrace::fuzz {
namespace {

constexpr size_t kNoLimit = size_t{1} << 20;

// The values of a line that the decoder takes for a row. Nothing stands for NULL.
std::optional<std::vector<std::optional<std::string>>> RowOf(const std::string& text) {
  const Padded line(text, "\n");
  json::Node node;
  if (!Accepts([&] { node = json::ParseLine(line.view()); })) return std::nullopt;
  if (!node.is_object() && !node.is_null()) return std::nullopt;
  std::vector<std::optional<std::string>> values;
  const json::Object row(node);
  for (const json::Node& member : row.members()) {
    values.push_back(member.is_null() ? std::nullopt : std::optional(member.Text()));
  }
  return values;
}

void CheckAnyValue(std::string_view value) {
  if (!kernels::IsUtf8(value)) return;
  std::string file = "a,b,c\r\n,\"";
  for (const char c : value) file.append(c == '"' ? 2 : 1, c);
  file += "\",z\r\n";
  const Reading reading = Read(CsvCutter(kNoLimit, {}), file, kNoLimit, kNoLimit, kNoLimit);
  const std::vector<std::optional<std::string>> row = {std::nullopt, std::string(value), "z"};
  Require(reading.messages.size() == 1 && RowOf(reading.messages[0].text) == row,
          "a quoted value is read as it was written");
}

}  // namespace
}  // namespace tailrace::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tailrace;
  using namespace tailrace::fuzz;
  if (size < 2) return 0;
  const Dialect dialect{.separator = "\0,;\t"[data[0] % 4],
                        .skip_lines = data[0] / 4U % 2,
                        .empty_rows = static_cast<Dialect::EmptyRows>(data[0] / 8 % 3)};
  const size_t limit = data[0] < 128 ? kNoLimit : (data[0] - 124) / 2;
  const std::string_view text = TextOf(data, size).substr(2);
  const Reading whole = Read(CsvCutter(limit, dialect), text, limit, kNoLimit, kNoLimit);
  const Reading pieces =
      Read(CsvCutter(limit, dialect), text, limit, 1 + data[1] % 48, 1 + data[1]);
  // A title is judged on the records that have arrived.
  const bool has_title = (whole.error + pieces.error).find("be a title") != std::string::npos;
  Require(pieces == whole || has_title, "the result does not depend on how the text arrives");
  for (const Reading::Message& message : whole.messages) {
    Require(RowOf(message.text).has_value() == message.flaw.empty(),
            "a record is a row exactly if it has no flaw");
  }
  CheckAnyValue(text);
  return 0;
}
