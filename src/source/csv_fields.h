#pragma once

#include <string_view>

#include "kernels/marks.h"

namespace tailrace {

// Walks over the fields of one padded CSV record, which has no line end.
class CsvFields {
 public:
  struct Field {
    std::string_view text;  // Within any quotes, and with those inside still doubled.
    bool quoted = false;
    bool plain = true;  // It has nothing that JSON escapes.
  };

  [[nodiscard]] static constexpr kernels::ByteSet MarksFor(char separator) {
    return {{separator, '"', '\\', '"', '"', '"'}, ' '};
  }

  CsvFields(std::string_view record, const kernels::ByteSet& marks)
      : record_(record), separator_(marks.bytes[0]), marks_(record, marks) {}

  [[nodiscard]] bool done() const { return start_ > record_.size(); }
  // Why it ended early, or nothing.
  [[nodiscard]] std::string_view flaw() const { return flaw_; }

  Field Next() {
    const bool quoted = start_ < record_.size() && record_[start_] == '"';
    return quoted ? NextQuoted() : NextBare();
  }

 private:
  Field NextBare() {
    bool plain = true;
    size_t at = marks_.Next();
    for (; at < record_.size() && record_[at] != separator_; at = marks_.Next()) {
      if (record_[at] == '\r') {
        return Stop("lines must end with a line feed, not a carriage return alone");
      }
      // Elsewhere, a quote can only mean itself, as in `5" disk`.
      if (plain && record_[at] == '"' && record_.find_first_not_of(' ', start_) == at) {
        return Stop("a space comes before a field's opening quote. Remove it");
      }
      plain = false;
    }
    const Field field{{record_.data() + start_, at - start_}, false, plain};
    start_ = at + 1;
    return field;
  }

  Field NextQuoted() {
    bool plain = true;
    marks_.Next();
    for (size_t at = marks_.Next(); at < record_.size(); at = marks_.Next()) {
      if (record_[at] != '"') {
        plain &= record_[at] == separator_ && separator_ >= ' ';
        continue;
      }
      const char next = at + 1 < record_.size() ? record_[at + 1] : separator_;
      marks_.Next();
      if (next == separator_) {
        const Field field{{record_.data() + start_ + 1, at - start_ - 1}, true, plain};
        start_ = at + 2;
        return field;
      }
      if (next != '"') {
        return Stop(
            "text follows a field's closing quote. A quote within a field is written twice");
      }
      plain = false;
    }
    return Stop("a field's opening quote is not closed, or a quote within it is not written twice");
  }

  Field Stop(std::string_view flaw) {
    flaw_ = flaw;
    start_ = record_.size() + 1;
    return {record_.substr(0, 0)};
  }

  std::string_view record_;
  char separator_;
  kernels::Marks marks_;
  size_t start_ = 0;
  std::string_view flaw_;
};

}  // namespace tailrace
