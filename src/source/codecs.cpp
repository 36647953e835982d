#include "source/codecs.h"

#define ZLIB_CONST
#include <iconv.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <new>

#include "base/fail.h"
#include "base/names.h"

namespace tailrace {
namespace {

[[noreturn]] void FailCutOff(std::string_view kind) {
  Fail("the {} archive is cut off. Copy it again, or wait until it has been written", kind);
}

[[noreturn]] void FailCorrupt(std::string_view kind, std::string_view cause) {
  Fail("the {} archive is corrupt ({}). Copy it again", kind, cause);
}

class Gzip final : public Codec {
 public:
  Gzip() {
    constexpr int kGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;
  ~Gzip() override { inflateEnd(&stream_); }

  void Decode(std::string_view& in, std::span<char>& out) override {
    // Tapes and some writers fill the last block with zeros.
    if (stream_.total_in == 0) in.remove_prefix(std::min(in.find_first_not_of('\0'), in.size()));
    stream_.next_in = reinterpret_cast<const Bytef*>(in.data());
    stream_.avail_in = in.size();
    stream_.next_out = reinterpret_cast<Bytef*>(out.data());
    stream_.avail_out = out.size();
    const int result = inflate(&stream_, Z_NO_FLUSH);
    in.remove_prefix(in.size() - stream_.avail_in);
    out = out.last(stream_.avail_out);
    if (result == Z_STREAM_END) {
      inflateReset(&stream_);
    } else if (result != Z_OK && result != Z_BUF_ERROR) {
      FailCorrupt("gzip", stream_.msg != nullptr ? stream_.msg : zError(result));
    }
  }

  void End(std::string_view /*rest*/) const override {
    if (stream_.total_in > 0) FailCutOff("gzip");
  }

 private:
  z_stream stream_ = {};
};

class Zstd final : public Codec {
 public:
  Zstd() {
    if (stream_ == nullptr) throw std::bad_alloc();
  }

  // A call that fails does not say what it wrote. So each gets one block, or only room to flush.
  void Decode(std::string_view& in, std::span<char>& out) override {
    if (!Call(in, 0, out) && !in.empty()) Call(in, std::max<size_t>(wanted_, 1), out);
  }

  void End(std::string_view /*rest*/) const override {
    if (wanted_ > 0) FailCutOff("zstd");
  }

 private:
  // Whether it wrote anything.
  bool Call(std::string_view& in, size_t most, std::span<char>& out) {
    if (most == 0 && !filled_) return false;
    ZSTD_inBuffer input{in.data(), std::min(in.size(), most), 0};
    ZSTD_outBuffer output{out.data(), out.size(), 0};
    wanted_ = ZSTD_decompressStream(stream_.get(), &output, &input);
    if (ZSTD_getErrorCode(wanted_) == ZSTD_error_frameParameter_windowTooLarge) {
      Fail(
          "the zstd archive needs a window of more than 128 MiB. Pipe it through `zstd -dc "
          "--long=31`");
    }
    if (ZSTD_isError(wanted_) != 0) FailCorrupt("zstd", ZSTD_getErrorName(wanted_));
    filled_ = output.pos == output.size && wanted_ > 0;
    in.remove_prefix(input.pos);
    out = out.subspan(output.pos);
    return output.pos > 0;
  }

  std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> stream_{ZSTD_createDStream(),
                                                                     ZSTD_freeDStream};
  size_t wanted_ = 0;  // 0 between frames.
  bool filled_ = false;
};

class Converter {
 public:
  explicit Converter(const std::string& encoding)
      : handle_(::iconv_open("UTF-8", encoding.c_str())) {
    if (reinterpret_cast<intptr_t>(handle_) == -1) {
      Fail("unknown encoding {}. `iconv -l` lists the known ones", Quoted(encoding));
    }
  }
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() { ::iconv_close(handle_); }

  // False if it has stopped at a sequence that is not valid.
  bool Convert(std::string_view& in, std::span<char>& out) const {
    char* from = const_cast<char*>(in.data());
    char* to = out.data();
    size_t left = in.size();
    size_t room = out.size();
    const bool failed = ::iconv(handle_, &from, &left, &to, &room) == static_cast<size_t>(-1);
    in = {from, left};
    out = {to, room};
    return !failed || errno != EILSEQ;
  }

  // Some encodings hold a letter back, in case an accent follows.
  void Flush(std::span<char>& out) const {
    char* to = out.data();
    size_t room = out.size();
    ::iconv(handle_, nullptr, nullptr, &to, &room);
    out = {to, room};
  }

 private:
  iconv_t handle_;
};

// The bytes in a code unit, by how many characters four zeros make.
size_t UnitOf(const std::string& encoding) {
  std::string_view zeros("\0\0\0\0", 4);
  std::array<char, 4> text = {};
  std::span<char> room = text;
  Converter(encoding).Convert(zeros, room);
  return 4 / std::max<size_t>(text.size() - room.size(), 1);
}

class Text final : public Codec {
 public:
  explicit Text(const std::string& encoding) : converter_(encoding), unit_(UnitOf(encoding)) {}

  void Decode(std::string_view& in, std::span<char>& out) override {
    while (!in.empty() && !converter_.Convert(in, out) && !out.empty()) {
      in.remove_prefix(std::min(unit_, in.size()));
      out.front() = '\xff';
      out = out.subspan(1);
    }
  }

  void Flush(std::span<char>& out) override { converter_.Flush(out); }

  void End(std::string_view rest) const override {
    if (!rest.empty()) Fail("the text ends in the middle of a character. Check source.encoding");
  }

 private:
  Converter converter_;
  size_t unit_;
};

}  // namespace

std::unique_ptr<Codec> GzipCodec() { return std::make_unique<Gzip>(); }
std::unique_ptr<Codec> ZstdCodec() { return std::make_unique<Zstd>(); }
std::unique_ptr<Codec> TextCodec(const std::string& encoding) {
  return std::make_unique<Text>(encoding);
}

}  // namespace tailrace
