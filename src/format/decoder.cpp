#include "format/decoder.h"

#include <algorithm>

#include "base/fail.h"
#include "kernels/json.h"

namespace tailrace {
namespace {

// A column has a name in several lists, slots, and instructions in each program.
constexpr size_t kBytesForEachToken = 256;

// A known shape is matched three times as fast as a loose row.
constexpr size_t kShapesBeforeLooseRows = 256;

}  // namespace

Decoder::Message Decoder::Learn() {
  const uint32_t start = offset_;
  const std::string_view line = text_.substr(start, text_.find('\n', start) + 1 - start);
  offset_ += static_cast<uint32_t>(line.size());
  if (line.size() - 1 > largest_message_) {
    Fail(
        "the message is longer than limits.message_bytes, which is {}. If that is not a mistake, "
        "raise the limit",
        largest_message_);
  }
  if (*kernels::SkipBlanks(line.data()) == '\n') return {kBlankLine, 0};

  if (const auto match = loose_rows_.Find(text_.data(), start, tokens_, used_tokens_)) {
    return Keep(match->layout, match->token_count);
  }

  std::unique_ptr<Layout> described = Describe(line, feed_);
  const auto fresh = static_cast<uint32_t>(layouts_.size());
  const uint32_t number =
      prediction_ == Prediction::kNone ? fresh : trie_.Add(described->exemplar.Shape(), fresh);
  const Layout& layout = *described;
  if (number == fresh) AddLayout(std::move(described));
  layout.exemplar.WriteTokens(start, tokens_.data() + used_tokens_);

  if (prediction_ == Prediction::kShapesAndLooseRows && layouts_.size() > kShapesBeforeLooseRows &&
      layout.schema.coverage == Schema::Coverage::kSparse) {
    if (auto wider = loose_rows_.Learn(layout, static_cast<uint32_t>(layouts_.size()))) {
      AddLayout(std::move(wider));
    }
  }
  return Keep(number, token_counts_[number]);
}

void Decoder::AddLayout(std::unique_ptr<Layout> layout) {
  const size_t token_count = layout->exemplar.token_count();
  layout_bytes_ += 3 * layout->exemplar.line().size() +
                   kBytesForEachToken * std::max(token_count, layout->slots.size());
  token_counts_.push_back(static_cast<uint32_t>(token_count));
  layouts_.push_back(std::move(layout));
  most_tokens_ = std::max(most_tokens_, token_count);
  GrowTokens();
}

void Decoder::GrowTokens() {
  const size_t needed = used_tokens_ + most_tokens_;
  if (tokens_.size() < needed) tokens_.resize(2 * needed);
}

}  // namespace tailrace
