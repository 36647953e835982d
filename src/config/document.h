#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tailrace/error.h"

namespace YAML {  // NOLINT(*-identifier-naming): yaml-cpp's name.
class Node;
}

namespace tailrace::config {

struct Place {
  int line = 1;
  int column = 1;

  auto operator<=>(const Place&) const = default;
};

// A name or pattern that is expected to match something in the feed.
struct Rule {
  enum class Subject : uint8_t { kTable, kColumn };

  Place place;
  std::string text;
  Subject subject;
  bool plain;  // One name, and not a true pattern.
};

using RuleId = uint32_t;

class Document;

// A part of the YAML file. Its accessors throw an Error with the cause alone: use them in Try.
class Node {
 public:
  Node(const YAML::Node& yaml, Document& document, Place place);

  [[nodiscard]] Document& document() const { return *document_; }
  [[nodiscard]] Place place() const { return place_; }

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool is_map() const;
  // A scalar with no quotes or tag, which YAML may take for a number or a boolean.
  [[nodiscard]] bool is_bare() const;

  // A scalar's text, or what {env: NAME} or {file: PATH} leads to.
  [[nodiscard]] std::string Text() const;
  // A list's items, or this node alone.
  [[nodiscard]] std::vector<Node> Items() const;
  // A map's keys and values. A repeated key is reported and left out.
  [[nodiscard]] std::vector<std::pair<Node, Node>> Entries() const;

  void Report(std::string cause) const;

  // Reports an Error from `read` here, so that one pass finds every mistake.
  template <typename Read>
  void Try(const Read& read) const {
    try {
      read();
    } catch (const Error& error) {
      Report(error.what());
    }
  }

 private:
  std::shared_ptr<const YAML::Node> yaml_;
  Document* document_;
  Place place_;
};

// A YAML file, and what reading it has turned up.
class Document {
 public:
  explicit Document(std::filesystem::path path) : path_(std::move(path)) {}

  // Throws ConfigError if the file cannot be read or is not YAML.
  [[nodiscard]] Node Load();

  // "orders.yaml:14:11"
  [[nodiscard]] std::string Describe(Place place) const;
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  // A path that the file gives, which is relative to the file's own folder.
  [[nodiscard]] std::filesystem::path Resolve(const std::filesystem::path& path) const;

  // Reads a whole file, and notes it as one that no run may overwrite.
  [[nodiscard]] std::string ReadFile(const std::filesystem::path& path);
  [[nodiscard]] const std::vector<std::filesystem::path>& files() const { return files_; }

  RuleId AddRule(Rule rule);
  [[nodiscard]] const std::vector<Rule>& rules() const { return rules_; }

  void Report(Place place, std::string cause);
  [[nodiscard]] size_t mistakes() const { return mistakes_.size(); }
  void ThrowMistakes();

 private:
  std::filesystem::path path_;
  std::vector<std::filesystem::path> files_;
  std::vector<Rule> rules_;
  std::vector<std::pair<Place, std::string>> mistakes_;
};

// A key for a message. A missing colon or space makes a value, perhaps a secret, part of its key.
[[nodiscard]] std::string_view PrintableKey(std::string_view key);

}  // namespace tailrace::config
