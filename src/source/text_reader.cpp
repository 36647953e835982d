#include "source/text_reader.h"

#include <array>

#include "base/fail.h"
#include "source/syntax.h"

namespace tailrace {
namespace {

using namespace std::string_view_literals;

constexpr size_t kReadAhead = size_t{128} << 10;
constexpr size_t kLongestCharacter = 16;

struct Signature {
  std::string_view magic;
  std::string_view kind;
  std::string_view remedy;
  std::unique_ptr<Codec> (*codec)() = nullptr;
  bool is_text = false;
  std::string_view next;  // If there are any, one of these follows the magic.

  [[nodiscard]] size_t size() const { return magic.size() + (next.empty() ? 0 : 1); }
  [[nodiscard]] bool Begins(std::string_view text) const {
    return text.size() >= size() && text.starts_with(magic) &&
           (next.empty() || next.find(text[magic.size()]) != std::string_view::npos);
  }
};

constexpr Signature Utf16(std::string_view magic, std::string_view remedy) {
  return {magic, "UTF-16", remedy, nullptr, true};
}

constexpr std::string_view kNested = "An archive within another is not read";
constexpr std::array kSignatures = {
    Signature{"\x1f\x8b", "a gzip archive", kNested, GzipCodec},
    Signature{"\x28\xb5\x2f\xfd", "a zstd archive", kNested, ZstdCodec},
    Signature{"\x50\x2a\x4d\x18", "a zstd archive", kNested, ZstdCodec},  // As pzstd starts one.
    Signature{"PK\3\4", "a zip archive or a workbook",
              "Pipe it through `unzip -p`, or save the workbook as CSV"},
    Signature{"BZh", "a bzip2 archive", "Pipe it through `bzip2 -dc`", nullptr, false, "123456789"},
    Signature{"\xfd\x37zXZ", "an xz archive", "Pipe it through `xz -dc`"},
    Signature{"\x04\x22\x4d\x18", "an lz4 archive", "Pipe it through `lz4 -dc`"},
    Signature{"\xff\xfe\0\0"sv, "UTF-32", "Set source.encoding: UTF-32", nullptr, true},
    Utf16("\xff\xfe", "Set source.encoding: UTF-16"),
    Utf16("\xfe\xff", "Set source.encoding: UTF-16"),
    Utf16("{\0"sv, "Set source.encoding: UTF-16LE"),
    Utf16("[\0"sv, "Set source.encoding: UTF-16LE"),
    Utf16("\0{"sv, "Set source.encoding: UTF-16BE"),
    Utf16("\0["sv, "Set source.encoding: UTF-16BE"),
};

const Signature* SignatureOf(std::string_view start) {
  const auto* found = std::ranges::find_if(
      kSignatures, [&](const Signature& signature) { return signature.Begins(start); });
  return found == kSignatures.end() ? nullptr : found;
}

// No message is so short, so none is held back by this.
bool IsTooShortToTell(std::string_view start) {
  const auto may_become = [&](const Signature& signature) {
    return start.size() < signature.size() && signature.magic.starts_with(start);
  };
  return may_become({.magic = kByteOrderMark}) || std::ranges::any_of(kSignatures, may_become);
}

}  // namespace

std::optional<std::string_view> OtherKindOfFile(std::string_view start) {
  const Signature* signature = SignatureOf(start);
  return signature != nullptr ? std::optional(signature->kind) : std::nullopt;
}

TextReader::Result TextReader::Read(size_t most, Buffer& out) {
  if (phase_ == Phase::kRunning) return ReadThrough(stages_.size(), most, out);
  const Result result = ReadThrough(stages_.size(), most, start_);
  if (result == Result::kMustWait) return result;
  if (result == Result::kEnd || !IsTooShortToTell(start_.view())) AddStage();
  return Result::kRead;
}

void TextReader::AddStage() {
  Stage stage{.input = std::exchange(start_, {})};
  const Signature* signature = SignatureOf(stage.input.view());
  const bool has_mark = stage.input.view().starts_with(kByteOrderMark);
  const bool decodes = phase_ != Phase::kDecoded && !encoding_.empty();
  if (signature != nullptr && signature->codec != nullptr && phase_ == Phase::kSaved) {
    stage.codec = signature->codec();
    phase_ = Phase::kDecompressed;
  } else if (signature != nullptr && !(signature->is_text && decodes)) {
    Fail("this is {}. {}", signature->kind, signature->remedy);
  } else if (decodes) {
    if (has_mark) Fail("a byte-order mark says that this is UTF-8. Remove source.encoding");
    stage.codec = TextCodec(encoding_);
    phase_ = Phase::kDecoded;
  } else {
    stage.used = has_mark ? kByteOrderMark.size() : 0;
    phase_ = Phase::kRunning;
  }
  stages_.push_back(std::move(stage));
}

TextReader::Result TextReader::ReadThrough(size_t stages, size_t most, Buffer& out) {
  if (stages == 0) {
    // A terminal tells of its end only once.
    const Result result = ended_ ? Result::kEnd : ReadFile(most, out);
    ended_ = result == Result::kEnd;
    return result;
  }
  Stage& stage = stages_[stages - 1];
  if (stage.error) std::rethrow_exception(stage.error);
  std::string_view in = stage.input.view().substr(stage.used);
  if (stage.codec == nullptr) {
    if (in.empty()) return ReadThrough(stages - 1, most, out);
    out.Append(in);
    stage.used += in.size();
    return Result::kRead;
  }

  most = std::max(most, kLongestCharacter);
  std::span<char> room(out.Reserve(most), most);
  try {
    stage.codec->Decode(in, room);
  } catch (const Error&) {
    stage.error = std::current_exception();
  }
  out.Resize(out.size() + most - room.size());
  const size_t used = std::exchange(stage.used, stage.input.size() - in.size());
  if (stage.error || room.size() < most || stage.used > used) return Result::kRead;

  stage.input.DropFront(std::exchange(stage.used, 0));
  const Result result = ReadThrough(stages - 1, kReadAhead, stage.input);
  if (result != Result::kEnd) return result;
  stage.codec->End(stage.input.view());
  stage.codec->Flush(room);
  out.Resize(out.size() + most - room.size());
  return room.size() < most ? Result::kRead : Result::kEnd;
}

TextReader::Result TextReader::ReadFile(size_t most, Buffer& out) const {
  pollfd watched{file_.descriptor(), POLLIN, 0};
  if (::poll(&watched, 1, 0) <= 0) return Result::kMustWait;
  const ssize_t got = ::read(file_.descriptor(), out.Reserve(most), most);
  if (got < 0 && errno != EINTR && errno != EAGAIN) Fail("cannot read: {}", SystemCause());
  out.Resize(out.size() + std::max<ssize_t>(got, 0));
  return got == 0 ? Result::kEnd : Result::kRead;
}

}  // namespace tailrace
