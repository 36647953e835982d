// The cutter of JSON files. The first byte chooses the syntax and the limit, and the second how the
// text arrives.

#include <simdjson.h>

#include <array>

#include "source/message_cutter.h"
#include "tests/fuzz/cutting.h"

namespace tailrace::fuzz {
namespace {

constexpr size_t kNoLimit = size_t{1} << 20;

Reading ReadLines(std::string_view text, size_t limit, uint64_t first_line) {
  return Read(LineCutter(limit, /*joins=*/true, {first_line}), text, limit, kNoLimit, kNoLimit);
}

// What lets workers read a file in parallel.
void CheckBreaks(std::string_view text, size_t limit) {
  Reading pieces;
  uint64_t line = 0;
  for (size_t begin = 0, at = 0; at < text.size(); ++at) {
    if (at + 1 < text.size() && (text[at] != '\n' || !LineCutter::IsBreak(text, at))) continue;
    const std::string_view piece = text.substr(begin, at + 1 - begin);
    std::ranges::move(ReadLines(piece, limit, line).messages, std::back_inserter(pieces.messages));
    line += std::ranges::count(piece, '\n');
    begin = at + 1;
  }
  Require(pieces == ReadLines(text, limit, 0), "a text can be divided at its breaks");
}

void CheckValidValue(std::string_view text) {
  static simdjson::dom::parser parser;
  simdjson::dom::element value;
  if (parser.parse(text.data(), text.size()).get(value) != simdjson::SUCCESS) return;
  if (!value.is_object() || text.size() > 500) return;
  std::string compact(text.size() + simdjson::SIMDJSON_PADDING, ' ');
  size_t size = 0;
  Require(simdjson::minify(text.data(), text.size(), compact.data(), size) == 0, "it minifies");
  compact.resize(size);

  const std::string copy(text);
  const auto read = [](const std::string& file) {
    return Read(MessageCutter(kNoLimit, Syntax::kJson), file, kNoLimit, kNoLimit, kNoLimit);
  };
  const std::array readings = {read(copy + '\n' + copy), read('[' + copy + ',' + copy + ']')};
  for (const Reading& twice : readings) {
    Require(twice.messages.size() == 2 && twice.error.empty(), "a valid object is one message");
    const std::string& message = twice.messages[1].text;
    Require(message == compact || text.find(message) != std::string_view::npos,
            "a message is compact, or a line as it came");
  }
}

}  // namespace
}  // namespace tailrace::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tailrace;
  using namespace tailrace::fuzz;
  if (size < 2) return 0;
  const auto syntax = static_cast<Syntax>(data[0] % 3);
  const size_t limit = data[0] < 64 ? kNoLimit : data[0] - 63;
  const std::string_view text = TextOf(data, size).substr(2);
  const Reading whole = Read(MessageCutter(limit, syntax), text, limit, kNoLimit, kNoLimit);
  Require(Read(MessageCutter(limit, syntax), text, limit, 1 + data[1] % 48, 1 + data[1]) == whole,
          "the result does not depend on how the text arrives");
  CheckBreaks(text, limit);
  CheckValidValue(text);
  return 0;
}
