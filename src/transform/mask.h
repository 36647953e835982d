#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "config/options.h"
#include "kernels/hmac.h"
#include "transform/binder.h"
#include "transform/constant.h"

namespace tailrace {

// What a masked value becomes: the `with` of a mask step.
class Mask {
 public:
  // Where it is put: in a column, or in a member of one.
  struct Target {
    Type type;
    std::optional<Constant::Encoded> constant;
  };

  [[nodiscard]] config::Field Field();

  [[nodiscard]] bool hashes() const { return kind_ == Kind::kHash || kind_ == Kind::kUuid; }
  [[nodiscard]] Binder::Loss loss() const;
  // For the plan's rules. Here and below, `key` is null unless the mask hashes.
  [[nodiscard]] std::string Rule(const kernels::HmacKey* key) const;

  [[nodiscard]] Target Fit(Type type) const;
  // Says what the values there will be.
  void Describe(const Target& target, Projection::Output& output) const;

  // Masks the selected rows, and returns how many had a value.
  uint64_t Apply(const BoundColumn& column, const Target& target, const kernels::HmacKey* key,
                 Batch& batch, Workspace& workspace) const;
  // Masks one value, or throws. A hash's characters arrive when the workspace's pool is flushed.
  void Apply(Cell& cell, const Target& target, const kernels::HmacKey* key,
             Workspace& workspace) const;

 private:
  enum class Kind : uint8_t { kHash, kUuid, kLast, kConstant, kNull };

  void Read(const config::Node& node);
  void Hash(Cell& cell, std::string_view text, char* room, std::vector<kernels::HmacJob>& jobs,
            HmacPool& pool) const;
  void KeepLast(Cell& cell, std::string_view text, Type type, Arena& arena) const;

  Kind kind_ = Kind::kHash;
  uint32_t length_ = kernels::kHmacHexSize;  // Characters of the result.
  std::optional<Constant> constant_;
};

}  // namespace tailrace
