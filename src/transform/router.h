#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

#include "model/batch.h"
#include "model/change.h"
#include "transform/chain.h"
#include "transform/plan.h"

namespace tailrace {

// The events that one change turns into.
struct Outcome {
  struct Event {
    Rendering rendering;
    uint32_t row;  // Whose route it takes.
  };

  std::array<Event, 3> list;
  uint8_t count = 0;
  StepIndex dropped_by = kNoStep;
  bool moved = false;

  void Add(Rendering rendering, uint32_t row) { list[count++] = {rendering, row}; }
  [[nodiscard]] std::span<const Event> events() const { return {list.data(), count}; }
};

// The routing rule: from where the old row and the new row belong to the events that take a
// replica from one to the other. No step and no format has a rule of its own.
class Router {
 public:
  // What must stay the same, besides the row's place, for an update to remain one.
  enum class Identity : uint8_t {
    kKept,
    kKey,
    kOldRow,  // The key is unknown, so any change may be one of the key.
    kNever,   // The sink's update would not replace the row, or not create it.
  };

  // How the messages of one layout are keyed.
  struct Keying {
    Identity identity = Identity::kKept;
    bool writes_tombstones = false;    // Both the feed and the sink have keys.
    bool holds_tombstones = false;     // The sink does.
    bool replaces_tombstones = false;  // The feed's own are absorbed.
    bool patches = false;              // The sink's update leaves a column that it lacks as it was.
  };

  Router(const Chain& chain, const Workspace& workspace) : chain_(chain), workspace_(workspace) {}

  // `row` is the change's first row in the batch. Throws if the change cannot be placed.
  [[nodiscard]] Outcome Route(Operation operation, const Plan& plan, Keying keying,
                              const Batch& batch, uint32_t row) const;

 private:
  bool Belongs(const Plan& plan, const tailrace::Route& route, bool is_old, Outcome& outcome) const;
  void RouteUpdate(const Plan& plan, Keying keying, const Batch& batch, uint32_t row,
                   Outcome& outcome) const;
  void RequireMembers(const Plan& plan, Keying keying, const Batch& batch, uint32_t old_row) const;
  [[noreturn]] void Refuse(const Plan& plan, const tailrace::Route& route, bool is_old) const;

  const Chain& chain_;
  const Workspace& workspace_;
};

// Why a step cannot go on with what an old row holds, and each way out.
[[nodiscard]] std::string ExplainUnknownOldRow(const Chain& chain, const Plan& plan, Plan::Use use);

// The same for a step that drops or blurs a column by which a consumer may find the row.
[[nodiscard]] std::string ExplainLossOfIdentity(std::string_view column);

}  // namespace tailrace
