#include "pipeline/windows.h"

#include <algorithm>

#include "base/fail.h"
#include "model/value.h"

namespace tailrace {

std::optional<int64_t> CommitMicros(const Layout& layout, const char* input,
                                    const kernels::Token* tokens, Arena& arena) {
  const auto read = [&](const json::Node& node, Type type) -> std::optional<int64_t> {
    const Slot slot = layout.exemplar.SlotOf(node);
    Cell time;
    time.Replace(slot != 0 ? tokens[slot].In(input) : node.raw,
                 slot != 0 && tokens[slot].escaped());
    if (time.size == 0 || *time.data == 'n') return std::nullopt;
    try {
      return ValueMicros(time, type, arena);
    } catch (const Error&) {
      return std::nullopt;
    }
  };
  const std::optional<int64_t> own = read(layout.provenance.time, layout.provenance.time_type);
  return own ? own : read(layout.record["timestamp"], {Type::Kind::kTimestamp, 3});
}

StepIndex Windows::Excludes(const Plan& plan, const Change& change, Arena& arena) {
  const Operation operation = change.layout.operation;
  if (operation > Operation::kTruncate) return kNoStep;
  for (const auto& [step, window] : plan.windows) {
    const auto is_out = [own = step](const Route& route) { return route.dropped_by <= own; };
    if (!change.routes.empty() && std::ranges::all_of(change.routes, is_out)) break;
    const auto [entry, is_new] = states_.try_emplace(window);
    State& state = entry->second;
    if (is_new && window->since) state.since_micros = window->since->Resolve(start_).Micros();

    // A tombstone that follows its delete is absorbed, and any other has no time.
    const bool is_tombstone = operation == Operation::kTombstone;
    if (window->since && !is_tombstone) {
      const auto micros = CommitMicros(change.layout, change.input, change.tokens, arena);
      if (!micros) {
        Fail(
            "changed_since needs the change's commit time, and the message has none that can be "
            "read. Have the producer include it, or use a `filter` on a column");
      }
      if (*micros < state.since_micros) return step;
    }
    if (window->limit != 0 && state.passed == window->limit) return step;
    state.passed += operation < Operation::kTombstone ? 1 : 0;
  }
  return kNoStep;
}

}  // namespace tailrace
