#include "transform/mask.h"

#include <fmt/ranges.h>

#include "base/fail.h"
#include "config/fields.h"
#include "kernels/json_utf8.h"
#include "transform/rewrite.h"

namespace tailrace {
namespace {

constexpr size_t kQuotedHashSize = kernels::kHmacHexSize + 2;
constexpr size_t kLongestEnding = 1024;

constexpr std::string_view kForms =
    "`hash`, `uuid`, `null`, `{hash: N}`, `{last: N}`, `{constant: VALUE}`";

}  // namespace

config::Field Mask::Field() {
  return {std::string(kForms), "hash", [this](const config::Node& node) { Read(node); }};
}

void Mask::Read(const config::Node& node) {
  const auto entries = node.is_map() ? node.Entries() : decltype(node.Entries())();
  const std::string name = entries.size() == 1 ? entries.front().first.Text() : "";
  if (name == "hash") {
    length_ = config::ReadInteger(entries.front().second, 1, kernels::kHmacHexSize);
    return;
  }
  if (name == "last") {
    kind_ = Kind::kLast;
    length_ = config::ReadInteger(entries.front().second, 1, kLongestEnding);
    return;
  }
  if (name == "constant") {
    kind_ = Kind::kConstant;
    constant_.emplace(entries.front().second);
    return;
  }
  const bool is_word = !node.is_list() && (!node.is_map() || name == "env" || name == "file");
  if (node.is_null() || (is_word && node.Text() == "null")) {
    kind_ = Kind::kNull;
  } else if (is_word && node.Text() == "uuid") {
    kind_ = Kind::kUuid;
    length_ = HmacPool::kUuidSize;
  } else if (!is_word || node.Text() != "hash") {
    Fail("expected one of: {}", kForms);
  }
}

Binder::Loss Mask::loss() const {
  if (kind_ == Kind::kNull) return Binder::Loss::kNull;
  if (kind_ == Kind::kConstant) return Binder::Loss::kConstant;
  return hashes() && length_ >= Binder::kShortestSafeHash ? Binder::Loss::kNone
                                                          : Binder::Loss::kSome;
}

std::string Mask::Rule(const kernels::HmacKey* key) const {
  if (kind_ == Kind::kNull) return "null";
  if (kind_ == Kind::kConstant) return "constant " + constant_->json();
  if (kind_ == Kind::kLast) return fmt::format("last {}", length_);
  const std::string hash = fmt::format("hmac {}", fmt::join(key->inner, " "));
  if (kind_ == Kind::kUuid) return hash + " as uuid";
  return length_ == kernels::kHmacHexSize ? hash : fmt::format("{} cut to {}", hash, length_);
}

Mask::Target Mask::Fit(Type type) const {
  return {type, constant_ ? std::optional(constant_->Encode(type)) : std::nullopt};
}

void Mask::Describe(const Target& target, Projection::Output& output) const {
  output.rewritten = output.masked = true;
  if (kind_ == Kind::kNull) {
    output.nullable = output.emptied = true;
  } else if (kind_ != Kind::kConstant) {
    output.Retype({Type::Kind::kText});
    output.is_uuid = kind_ == Kind::kUuid;
    output.width = length_;
  } else if (target.constant->new_type) {
    output.Retype(*target.constant->new_type);
    output.is_uuid = constant_->is_uuid();
  }
}

inline void Mask::Hash(Cell& cell, std::string_view text, char* room,
                       std::vector<kernels::HmacJob>& jobs, HmacPool& pool) const {
  room[0] = room[kQuotedHashSize - 1] = '"';
  jobs.emplace_back() = {text, room + 1};
  if (length_ != kernels::kHmacHexSize) pool.Cut(room + 1, length_, kind_ == Kind::kUuid);
  cell.Replace({room, length_ + 2}, false);
}

void Mask::KeepLast(Cell& cell, std::string_view text, Type type, Arena& arena) const {
  if (type.kind == Type::Kind::kBytes && !kernels::IsUtf8(text)) {
    Fail("the bytes are not UTF-8, so they have no last characters. Choose another mask");
  }
  size_t start = text.size();
  for (uint32_t count = 0; count < length_ && start > 0;) {
    --start;
    count += (text[start] & 0xc0) == 0x80 ? 0 : 1;
  }
  // If that is the whole value, none of it is shown.
  SetString(cell, text.substr(start == 0 ? text.size() : start), arena);
}

void Mask::Apply(Cell& cell, const Target& target, const kernels::HmacKey* key,
                 Workspace& workspace) const {
  Arena& arena = workspace.arena;
  if (kind_ == Kind::kNull) {
    SetNull(cell);
  } else if (kind_ == Kind::kConstant) {
    target.constant->Replace(cell);
  } else if (kind_ == Kind::kLast) {
    KeepLast(cell, ValueText(cell, target.type, arena), target.type, arena);
  } else {
    Hash(cell, ValueText(cell, target.type, arena), arena.Allocate(kQuotedHashSize).data(),
         workspace.hmac.JobsFor(*key), workspace.hmac);
  }
}

uint64_t Mask::Apply(const BoundColumn& column, const Target& target, const kernels::HmacKey* key,
                     Batch& batch, Workspace& workspace) const {
  if (hashes()) {
    std::vector<kernels::HmacJob>& jobs = workspace.hmac.JobsFor(*key);
    char* room = workspace.arena.Allocate(batch.selection.size() * kQuotedHashSize).data();
    return RewriteValues(column, Zone::kUtc, batch, workspace,
                         [&](Cell& cell, std::string_view text) {
                           Hash(cell, text, room, jobs, workspace.hmac);
                           room += kQuotedHashSize;
                         });
  }
  if (kind_ == Kind::kLast) {
    return RewriteValues(column, Zone::kUtc, batch, workspace,
                         [&](Cell& cell, std::string_view text) {
                           KeepLast(cell, text, column.type, workspace.arena);
                         });
  }
  // The others do not read the value, so it need not fit its type.
  const std::span<Cell> cells = batch.column(column.cell);
  uint64_t count = 0;
  for (const uint32_t row : batch.selection) {
    if (!cells[row].has_content()) continue;
    Apply(cells[row], target, key, workspace);
    ++count;
  }
  return count;
}

}  // namespace tailrace
