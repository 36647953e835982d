#include "base/base64.h"

#include <openssl/evp.h>

#include <algorithm>

namespace tailrace {
namespace {

template <typename Coder>
int Code(Coder coder, std::string_view in, char* out) {
  return coder(reinterpret_cast<unsigned char*>(out),
               reinterpret_cast<const unsigned char*>(in.data()), static_cast<int>(in.size()));
}

}  // namespace

std::optional<std::string_view> DecodeBase64(std::string_view text, Arena& arena) {
  // OpenSSL decodes "=" as zero bits wherever it stands, and counts them.
  const size_t padding = text.size() - std::min(text.find('='), text.size());
  if (padding > 2 || (padding > 0 && text.back() != '=')) return std::nullopt;
  char* bytes = arena.Allocate(text.size()).data();
  const int size = Code(EVP_DecodeBlock, text, bytes);
  if (size < static_cast<int>(padding)) return std::nullopt;
  return std::string_view(bytes, size - padding);
}

std::string_view EncodeBase64(std::string_view bytes, Arena& arena) {
  char* text = arena.Allocate(bytes.size() / 3 * 4 + 5).data();
  return {text, static_cast<size_t>(Code(EVP_EncodeBlock, bytes, text))};
}

}  // namespace tailrace
