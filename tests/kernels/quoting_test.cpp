#include "kernels/quoting.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "kernels/padding.h"
#include "tests/kernels/inputs.h"
#include "tests/kernels/targets.h"

namespace tailrace::kernels {
namespace {

// Calls `check` on texts of every size up to three blocks, with runs of quotes and backslashes.
void ForEachText(const auto& check) {
  ForEachTarget([&] {
    Random random;
    for (size_t trial = 0; trial < 2000 && !testing::Test::HasFatalFailure(); ++trial) {
      const std::string_view letters = trial % 3 == 0 ? "ab\xc3" : R"(ab""\\\)";
      std::string text(trial % 200, ' ');
      for (char& c : text) c = letters[random.Between(0, letters.size() - 1)];
      check(text);
    }
  });
}

std::string Prefixed(std::string_view text, std::string_view chosen, char prefix) {
  std::string result;
  for (const char c : text) {
    if (chosen.find(c) != std::string_view::npos) result += prefix;
    result += c;
  }
  return result;
}

TEST(EscapeQuotes, StopsAtWhatItCannotEscape) {
  ForEachText([](const std::string& text) {
    for (const char* rest : {"", "\n\"", "\xed\""}) {
      const std::string input = text + rest;
      std::vector<char> out(2 * input.size() + kPadding);
      const Progress progress = EscapeQuotes(input, out.data());
      ASSERT_EQ(progress.read, input.data() + text.size());
      ASSERT_EQ(std::string(out.data(), progress.written), Prefixed(text, R"("\)", '\\'));
    }
  });
}

TEST(UnescapeQuotes, StopsAtWhatItCannotUnescape) {
  ForEachText([](const std::string& text) {
    const std::string escaped = Prefixed(text, R"("\)", '\\');
    for (const std::string& rest :
         {std::string(), std::string("\\"), '"' + escaped, "\\n" + escaped, '\t' + escaped}) {
      const std::string input = escaped + rest;
      std::vector<char> out(input.size());
      const Progress progress = UnescapeQuotes(input, out.data());
      ASSERT_EQ(progress.read, input.data() + escaped.size()) << input;
      ASSERT_EQ(std::string(out.data(), progress.written), text);
    }
  });
}

TEST(DropJsonBlanks, KeepsThoseInStrings) {
  ForEachText([](const std::string& text) {
    if (text.find('\xc3') != std::string::npos) return;
    const std::string inside = Prefixed(Prefixed(text, R"("\)", '\\'), "a", ' ');
    const std::string string = '"' + inside + '"';
    const std::string spaced = "{ " + string + ":\t" + string + "} \r\n[ \"" + inside;
    const std::string compact = '{' + string + ':' + string + "}\n[\"" + inside;
    for (const size_t start : {0, 3}) {
      for (const char* rest : {"", "\x7f", "\xc3\xa9\" ]"}) {
        const std::string input = spaced.substr(start) + rest;
        const std::string padded = input + std::string(kPadding, ' ');
        std::vector<char> out(input.size() + kPadding);
        const Progress progress =
            DropJsonBlanks({padded.data(), input.size()}, start > 0, out.data());
        ASSERT_EQ(progress.read, padded.data() + spaced.size() - start);
        ASSERT_EQ(std::string(out.data(), progress.written), compact.substr(start > 0 ? 2 : 0));
      }
    }
  });
}

TEST(WriteCsvRecord, QuotesOnlyWhatItMust) {
  ForEachText([](const std::string& start) {
    for (const char* last : {"", ",", ";", "\n", "\r"}) {
      const std::string text = start + last;
      const std::string padded = text + std::string(kPadding, '"');
      const std::vector<std::string_view> cells = {{}, {padded.data(), text.size()}, {}};
      std::vector<char> out(2 * text.size() + 9 + kPadding);
      const bool plain = !text.empty() && text.find_first_of("\";\n\r") == std::string::npos;
      ASSERT_EQ(std::string(out.data(), WriteCsvRecord(cells, ';', out.data())),
                plain ? ';' + text + ";\n" : ";\"" + Prefixed(text, "\"", '"') + "\";\n");
    }
  });
}

}  // namespace
}  // namespace tailrace::kernels
