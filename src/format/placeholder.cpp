#include "format/placeholder.h"

// The digest interface that replaces MD5() takes milliseconds to start.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <fmt/ranges.h>
#include <openssl/md5.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/base64.h"
#include "json/strings.h"

namespace tailrace {
namespace {

// As Java's UUID.nameUUIDFromBytes.
std::string NameBasedUuid(std::string_view name) {
  std::array<unsigned char, MD5_DIGEST_LENGTH> bytes{};
  MD5(reinterpret_cast<const unsigned char*>(name.data()), name.size(), bytes.data());
  bytes[6] = (bytes[6] & 0x0f) | 0x30;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  std::string uuid = fmt::format("{:02x}", fmt::join(bytes, ""));
  for (const size_t at : {20, 16, 12, 8}) uuid.insert(at, "-");
  return uuid;
}

bool EqualButForSpaces(std::string_view value, std::string_view form) {
  for (const char c : value) {
    if (form.starts_with(c)) {
      form.remove_prefix(1);
    } else if (c != ' ') {
      return false;
    }
  }
  return form.empty();
}

// The same, where no space may be added inside a string.
bool IsSpacedForm(std::string_view value, std::string_view form) {
  const size_t quote = form.find('"');
  const std::string_view first_string =
      quote == std::string_view::npos ? ""
                                      : form.substr(quote, form.find('"', quote + 1) + 1 - quote);
  return EqualButForSpaces(value, form) && value.find(first_string) != std::string_view::npos;
}

}  // namespace

Placeholder::Placeholder(std::string_view text) {
  Arena arena;
  const std::string string = json::Quote(text);
  const std::string bytes = json::Quote(EncodeBase64(text, arena));
  const std::string hstore = fmt::format("{{{0}:{0}}}", string);
  const std::vector<int> numbers(text.begin(), text.end());
  forms_ = {string,
            bytes,
            json::Quote(hstore),
            hstore,
            fmt::format("[{}]", string),
            fmt::format("[{}]", bytes),
            fmt::format("[{}]", fmt::join(numbers, ",")),
            fmt::format("[\"{}\"]", NameBasedUuid(text))};
  for (const std::string& form : forms_) {
    starts_[SecondByte(form)] |= FirstByteBit(form);
    if (form.front() != '"') starts_[' '] |= FirstByteBit(form);
  }
  text_.Append(string);
  bytes_.Append(bytes);
}

bool Placeholder::IsAnyForm(std::string_view value) const {
  return std::ranges::any_of(forms_, [&](const std::string& form) {
    if (value.size() < form.size() || value.front() != form.front()) return false;
    return value.front() == '"' ? value == form : IsSpacedForm(value, form);
  });
}

}  // namespace tailrace
