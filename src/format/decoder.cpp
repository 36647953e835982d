#include "format/decoder.h"

#include <algorithm>

#include "base/fail.h"
#include "kernels/json.h"

namespace tailrace {
namespace {

// A column has a name in several lists, slots, and instructions in each program.
constexpr size_t kBytesForEachToken = 256;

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

  std::unique_ptr<Layout> layout = Describe(line, feed_);
  const Exemplar& exemplar = layout->exemplar;
  most_tokens_ = std::max(most_tokens_, exemplar.token_count());
  GrowTokens();
  exemplar.WriteTokens(start, tokens_.data() + used_tokens_);

  const auto fresh = static_cast<uint32_t>(layouts_.size());
  const uint32_t number = predict_ ? trie_.Add(exemplar.Shape(), fresh) : fresh;
  if (number == fresh) {
    layout_bytes_ += 3 * line.size() + kBytesForEachToken * exemplar.token_count();
    token_counts_.push_back(static_cast<uint32_t>(exemplar.token_count()));
    layouts_.push_back(std::move(layout));
  }
  return Keep(number);
}

void Decoder::GrowTokens() {
  const size_t needed = used_tokens_ + most_tokens_;
  if (tokens_.size() < needed) tokens_.resize(2 * needed);
}

}  // namespace tailrace
