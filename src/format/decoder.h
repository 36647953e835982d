#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "format/describe.h"
#include "format/layout.h"
#include "format/loose_rows.h"
#include "kernels/shape_trie.h"

namespace tailrace {

// Turns lines into a layout and tokens. A line of a shape that it has seen takes the predicted
// path, one vectorised pass. Any other takes the general path, which teaches it that shape.
class Decoder {
 public:
  static constexpr uint32_t kBlankLine = kernels::ShapeTrie::kNoShape;

  struct Message {
    uint32_t layout;  // Layouts are numbered as they appear.
    uint32_t first_token;
  };

  // How far it may go to stay off the general path. Tests compare all three.
  enum class Prediction : uint8_t { kNone, kShapes, kShapesAndLooseRows };

  Decoder(const Feed& feed, size_t largest_message, Prediction prediction)
      : feed_(feed),
        largest_message_(largest_message),
        prediction_(prediction),
        loose_rows_(feed) {}

  // Forgets the tokens. The text is whole lines, and padded.
  void Start(std::string_view text) {
    text_ = text;
    offset_ = 0;
    used_tokens_ = 0;
  }

  [[nodiscard]] bool done() const { return offset_ == text_.size(); }

  // Moves past one line. Throws, having moved past it, if it is invalid.
  Message Next() {
    if (tokens_.size() < used_tokens_ + most_tokens_) GrowTokens();
    kernels::Token* tokens = tokens_.data() + used_tokens_;
    const uint32_t layout = trie_.Match(text_.data(), offset_, tokens);
    if (layout == kernels::ShapeTrie::kNoShape) [[unlikely]] {
      return Learn();
    }
    const uint32_t end = tokens[token_counts_[layout] - 1].end;
    if (end - offset_ > largest_message_) [[unlikely]] {
      return Learn();
    }
    offset_ = end;
    return Keep(layout, token_counts_[layout]);
  }

  [[nodiscard]] const Layout& layout(uint32_t number) const { return *layouts_[number]; }
  // Valid until the next line is decoded.
  [[nodiscard]] const kernels::Token* tokens(const Message& message) const {
    return tokens_.data() + message.first_token;
  }

  // Roughly, the memory that the layouts hold.
  [[nodiscard]] size_t bytes() const { return trie_.bytes() + layout_bytes_; }

 private:
  Message Learn();
  void AddLayout(std::unique_ptr<Layout> layout);
  void GrowTokens();

  Message Keep(uint32_t layout, uint32_t token_count) {
    const Message message{layout, used_tokens_};
    used_tokens_ += token_count;
    return message;
  }

  const Feed& feed_;
  size_t largest_message_;
  Prediction prediction_;

  kernels::ShapeTrie trie_;
  LooseRows loose_rows_;
  std::vector<std::unique_ptr<Layout>> layouts_;
  std::vector<uint32_t> token_counts_;
  size_t most_tokens_ = 0;
  size_t layout_bytes_ = 0;

  std::string_view text_;
  uint32_t offset_ = 0;
  std::vector<kernels::Token> tokens_;
  uint32_t used_tokens_ = 0;
};

}  // namespace tailrace
