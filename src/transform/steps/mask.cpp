#include <fmt/ranges.h>

#include <set>

#include "config/fields.h"
#include "kernels/hmac.h"
#include "transform/rewrite.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

constexpr size_t kQuotedHashSize = kernels::kHmacHexSize + 2;

uint64_t QueueHashes(const BoundColumn& column, const kernels::HmacKey& key, Batch& batch,
                     Workspace& workspace) {
  std::vector<kernels::HmacJob>& jobs = workspace.hmac.JobsFor(key);
  char* out = workspace.arena.Allocate(batch.selection.size() * kQuotedHashSize).data();
  return RewriteValues(column, Zone::kUtc, batch, workspace,
                       [&](Cell& cell, std::string_view text) {
                         out[0] = out[kQuotedHashSize - 1] = '"';
                         jobs.emplace_back() = {text, out + 1};
                         cell.Replace({out, kQuotedHashSize}, false);
                         out += kQuotedHashSize;
                       });
}

class MaskStep final : public Step {
 public:
  void Declare(config::Options& options) override {
    options.Required("columns",
                     {"patterns, or a map of pattern to salt", "",
                      [this](const config::Node& node) { ReadColumns(node); }},
                     "The columns to mask. The first pattern that matches a column counts.");
    options.Optional("salt", {"text", "", [this](const config::Node& node) { ReadSalt(node); }},
                     "The secret HMAC key. Give it as `{env: NAME}` or `{file: PATH}`.");
    options.Optional("if_present", config::Flag(if_present_), "Lets a table lack a named column.");
  }

  void Validate(const config::Options& options) override {
    if (salt_for_each_ && options.Given("salt")) {
      options.Report("salt", "each pattern in `columns` has its own salt already");
    } else if (!salt_for_each_ && !options.Given("salt")) {
      options.Report("salt", "the key \"salt\" is missing; give it as {env: NAME} or {file: PATH}");
    }
  }

  [[nodiscard]] Hides hides() const override { return Hides::kValues; }

  void Bind(Binder& binder) const override {
    const auto found = binder.Find(columns_, Binder::Purpose::kMask, if_present_);
    std::set<ColumnIndex> masked;
    for (size_t pattern = 0; pattern < found.size(); ++pattern) {
      const kernels::HmacKey& key = keys_[salt_for_each_ ? pattern : 0];
      for (const ColumnIndex index : found[pattern]) {
        if (!masked.insert(index).second) continue;
        binder.Add([&key, column = binder.Read(index, "masked"), step = binder.step()](
                       Batch& batch, Workspace& workspace) {
          workspace.counts[step].values += QueueHashes(column, key, batch, workspace);
        });
        binder.Mask(index, fmt::format("hmac {}", fmt::join(key.inner, " ")));
      }
    }
  }

 private:
  void ReadColumns(const config::Node& node) {
    salt_for_each_ = node.is_map();
    if (!salt_for_each_) {
      config::ColumnPatterns(columns_).read(node);
      return;
    }
    const auto entries = node.Entries();
    if (entries.empty()) throw Error("the map is empty");
    for (const auto& entry : entries) {
      config::ColumnPatterns(columns_).read(entry.first);
      entry.second.Try([&] { ReadSalt(entry.second); });
    }
  }

  void ReadSalt(const config::Node& node) {
    const std::string salt = node.is_null() ? "" : node.Text();
    if (salt.empty()) throw Error("the salt is empty, so anyone could compute the hashes");
    keys_.push_back(kernels::MakeHmacKey(salt));
  }

  config::Patterns columns_;
  std::vector<kernels::HmacKey> keys_;
  bool salt_for_each_ = false;
  bool if_present_ = false;
};

}  // namespace

const StepKind kMaskStep = {
    "mask", "Replaces each value with the lower-case hex of HMAC-SHA256(salt, the value's text).",
    MakeStep<MaskStep>};

}  // namespace tailrace
