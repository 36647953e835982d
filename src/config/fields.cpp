#include "config/fields.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "base/fail.h"
#include "base/names.h"

namespace tailrace::config {
namespace {

Field PatternList(Patterns& target, Rule::Subject subject) {
  return Each("patterns", [&target, subject](const Node& item) {
    target.push_back(Pattern::Parse(item.Text(), subject, item));
  });
}

}  // namespace

Field Flag(bool& target) {
  return {"boolean", target ? "true" : "false", [&](const Node& node) {
            const std::string text = node.Text();
            const auto is_one_of = [&](std::initializer_list<std::string_view> words) {
              return std::ranges::any_of(words, [&](auto w) { return EqualIgnoringCase(text, w); });
            };
            target = is_one_of({"true", "yes", "on"});
            if (!target && !is_one_of({"false", "no", "off"})) Fail("expected true or false");
          }};
}

Field Text(std::string& target) {
  return {"text", target, [&](const Node& node) { target = node.Text(); }};
}

Field NonEmptyText(std::string& target) {
  return {"text", target, [&](const Node& node) {
            target = node.Text();
            if (target.empty()) Fail("the value is empty");
          }};
}

Field Texts(std::vector<std::string>& target) {
  return Each("names", [&](const Node& item) {
    std::string name = item.Text();
    if (std::ranges::find(target, name) != target.end()) Fail("{} is listed twice", Quoted(name));
    target.push_back(std::move(name));
  });
}

Field TablePatterns(Patterns& target) { return PatternList(target, Rule::Subject::kTable); }
Field ColumnPatterns(Patterns& target) { return PatternList(target, Rule::Subject::kColumn); }

Field ColumnNames(Patterns& target) {
  return Each("names", [&](const Node& item) {
    std::string name = item.Text();
    if (std::ranges::find(target, name, &Pattern::text) != target.end()) {
      Fail("{} is listed twice", Quoted(name));
    }
    target.push_back(Pattern::Exact(std::move(name), Rule::Subject::kColumn, item));
  });
}

Field Each(std::string form, std::function<void(const Node&)> read) {
  return {std::move(form), "", [read = std::move(read)](const Node& node) {
            const std::vector<Node> items = node.Items();
            if (items.empty()) Fail("the list is empty");
            for (const Node& item : items) item.Try([&] { read(item); });
          }};
}

std::string ReadPath(const Node& node) {
  std::string path = node.Text();
  if (path.empty() || path.find('\0') != std::string::npos) Fail("expected a path");
  return path;
}

uint64_t ReadInteger(const Node& node, uint64_t least, uint64_t most) {
  const std::string text = node.Text();
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || value < least || value > most) {
    Fail("expected a whole number from {} to {}", least, most);
  }
  return value;
}

Field IntegerField(uint64_t initial, uint64_t least, uint64_t most,
                   std::function<void(uint64_t)> store) {
  return {
      fmt::format("{} to {}", least, most), initial < least ? "" : std::to_string(initial),
      [=, store = std::move(store)](const Node& node) { store(ReadInteger(node, least, most)); }};
}

Field ChoiceField(const std::vector<std::string_view>& names, size_t initial,
                  std::function<void(size_t)> store) {
  return {fmt::format("`{}`", fmt::join(names, "`, `")),
          std::string(initial < names.size() ? names[initial] : ""),
          [names, store = std::move(store)](const Node& node) {
            const std::string text = node.Text();
            const auto choice = std::ranges::find(names, text);
            if (choice == names.end()) {
              Fail("expected one of: {}{}", fmt::join(names, ", "), DidYouMean(text, names));
            }
            store(choice - names.begin());
          }};
}

}  // namespace tailrace::config
