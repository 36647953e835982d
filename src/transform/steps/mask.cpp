#include <set>

#include "config/fields.h"
#include "kernels/hmac.h"
#include "transform/documents.h"
#include "transform/mask.h"
#include "transform/steps/steps.h"

namespace tailrace {
namespace {

class MaskStep final : public Step {
 public:
  void Declare(config::Options& options) override {
    options.Required(
        "columns",
        {"patterns, or a map of pattern to salt", "",
         [this](const config::Node& node) { ReadColumns(node); }},
        "The columns to mask, or members of JSON in them. The first pattern that matches counts.");
    options.Optional(
        "salt", {"text", "", [this](const config::Node& node) { ReadSalt(node); }},
        "The secret HMAC key, for a hash or a UUID. Give it as `{env: NAME}` or `{file: PATH}`.");
    options.Optional("with", mask_.Field(), "What a value becomes. See [Masks](steps.md#masks).");
    options.Optional("if_present", config::Flag(if_present_),
                     "Lets a table lack a named column or member.");
  }

  void Validate(const config::Options& options) override {
    if (salt_for_each_ && options.Given("salt")) {
      options.Report("salt", "each pattern in `columns` has its own salt already");
    } else if (mask_.hashes() && !salt_for_each_ && !options.Given("salt")) {
      options.Report("salt", "the key \"salt\" is missing; give it as {env: NAME} or {file: PATH}");
    }
  }

  [[nodiscard]] Hides hides() const override { return {.values = true}; }

  void Bind(Binder& binder) const override {
    const auto found = binder.Find(columns_, Binder::Purpose::kMask, if_present_);
    std::set<ColumnIndex> masked;
    for (size_t pattern = 0; pattern < found.size(); ++pattern) {
      for (const ColumnIndex index : found[pattern]) {
        if (masked.insert(index).second) BindColumn(binder, index, KeyOf(pattern));
      }
    }
    for (Paths& paths : binder.FindInside(columns_, Binder::Purpose::kMask, if_present_,
                                          {masked.begin(), masked.end()})) {
      for (Paths::Rule& rule : paths.rules) rule.key = KeyOf(rule.pattern - columns_.data());
      MaskMembers(binder, paths, mask_);
    }
  }

 private:
  [[nodiscard]] const kernels::HmacKey* KeyOf(size_t pattern) const {
    return mask_.hashes() ? &keys_[salt_for_each_ ? pattern : 0] : nullptr;
  }

  void BindColumn(Binder& binder, ColumnIndex index, const kernels::HmacKey* key) const {
    const BoundColumn column = binder.Read(index, "masked");
    const Mask::Target target = mask_.Fit(column.type);
    binder.Add([this, key, column, target, step = binder.step()](Batch& batch, Workspace& space) {
      space.counts[step].values += mask_.Apply(column, target, key, batch, space);
    });
    mask_.Describe(target, binder.Mask(index, mask_.Rule(key), mask_.loss()));
  }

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
  Mask mask_;
  bool salt_for_each_ = false;
  bool if_present_ = false;
};

}  // namespace

const StepKind kMaskStep = {
    "mask",
    "Replaces each value, by default with the lower-case hex of HMAC-SHA256(salt, its text).",
    MakeStep<MaskStep>};

}  // namespace tailrace
