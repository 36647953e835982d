#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace tailrace {

// Decodes a stream of bytes, through a library.
class Codec {
 public:
  virtual ~Codec() = default;

  // Moves the front of `in` to the front of `out`, and leaves in each what it has not used. Throws
  // the cause, with `out` past what was decoded before it.
  virtual void Decode(std::string_view& in, std::span<char>& out) = 0;
  // After the last of the input, moves what it has held back to the front of `out`.
  virtual void Flush(std::span<char>& /*out*/) {}
  // Throws unless the stream may end here, with `rest` not used.
  virtual void End(std::string_view rest) const = 0;
};

// These go on from one member or frame to the next.
[[nodiscard]] std::unique_ptr<Codec> GzipCodec();
[[nodiscard]] std::unique_ptr<Codec> ZstdCodec();

// To UTF-8. What is not valid becomes a byte that is not UTF-8, which spoils only its own message.
// Throws if the encoding is unknown.
[[nodiscard]] std::unique_ptr<Codec> TextCodec(const std::string& encoding);

}  // namespace tailrace
