#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/file.h"
#include "source/codecs.h"

namespace tailrace {

// What a file that starts so is, such as "a gzip archive", if it is not UTF-8 text.
[[nodiscard]] std::optional<std::string_view> OtherKindOfFile(std::string_view start);

// Gives a file's or a pipe's text in UTF-8, decompressed and without a byte-order mark.
class TextReader {
 public:
  enum class Result : uint8_t { kRead, kMustWait, kEnd };

  // An empty encoding is UTF-8.
  TextReader(const File& file, std::string encoding)
      : file_(file), encoding_(std::move(encoding)) {}

  // Appends about `most` bytes or fewer, perhaps none, and never waits. Throws the cause, once it
  // has given all the text before that.
  [[nodiscard]] Result Read(size_t most, Buffer& out);

 private:
  enum class Phase : uint8_t { kSaved, kDecompressed, kDecoded, kRunning };

  // A codec, and the bytes that it has still to decode. Without one, they pass as they are.
  struct Stage {
    std::unique_ptr<Codec> codec;
    Buffer input;
    size_t used = 0;
    std::exception_ptr error;
  };

  // Reads what that many stages make of the file.
  [[nodiscard]] Result ReadThrough(size_t stages, size_t most, Buffer& out);
  [[nodiscard]] Result ReadFile(size_t most, Buffer& out) const;
  // Adds the stage that the first bytes of the last one call for.
  void AddStage();

  const File& file_;
  std::string encoding_;
  Phase phase_ = Phase::kSaved;
  Buffer start_;
  std::vector<Stage> stages_;
  bool ended_ = false;
};

}  // namespace tailrace
