#include <bit>
#include <cstdint>

#include "kernels/quoting.h"
#include "sink/rewriting_sink.h"

namespace tailrace {
namespace {

constexpr size_t kEscapeSize = 6;

char* WriteEscape(char32_t unit, char* out) {
  *out++ = '\\';
  *out++ = 'u';
  for (int shift = 12; shift >= 0; shift -= 4) *out++ = "0123456789abcdef"[unit >> shift & 0xf];
  return out;
}

// Takes the characters above `~` from the front of the text.
char* EscapeWide(std::string_view& text, char* out) {
  while (!text.empty() && static_cast<uint8_t>(text.front()) > '~') {
    const auto lead = static_cast<uint8_t>(text.front());
    const int ones = std::countl_one(lead);
    const std::string_view bytes = text.substr(0, std::max(ones, 1));
    text.remove_prefix(bytes.size());
    char32_t code = lead & 0x7f >> ones;
    for (const char byte : bytes.substr(1)) code = code << 6 | (byte & 0x3f);
    if (code > 0xffff) {
      out = WriteEscape(0xd800 | (code - 0x10000) >> 10, out);
      code = 0xdc00 | (code & 0x3ff);
    }
    out = WriteEscape(code, out);
  }
  return out;
}

void AppendCompact(std::string_view text, Buffer& buffer) {
  char* out = buffer.Reserve(kEscapeSize * text.size());
  for (bool in_string = false; !text.empty(); in_string = true) {
    const kernels::Progress progress = kernels::DropJsonBlanks(text, in_string, out);
    text.remove_prefix(progress.read - text.data());
    out = EscapeWide(text, progress.written);
  }
  buffer.Resize(out - buffer.data());
}

class Compacter final : public RewritingSink {
 public:
  using RewritingSink::RewritingSink;

  void Write(std::span<const Message> messages) override {
    // Those that go to one file can pass as one.
    const size_t step = files().only_file() != nullptr ? messages.size() : 1;
    for (size_t at = 0; at < messages.size(); at += step) {
      Message joined = messages[at];
      const std::string_view last = messages[at + step - 1].bytes;
      joined.bytes = {joined.bytes.data(), last.data() + last.size()};
      Stage(joined, [&](Buffer& out) { AppendCompact(joined.bytes, out); });
      WriteStaged(1);
    }
  }
};

}  // namespace

std::unique_ptr<Sink> CompactingSink(std::unique_ptr<FileSink> files) {
  return std::make_unique<Compacter>(std::move(files));
}

}  // namespace tailrace
