#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "config/options.h"
#include "transform/binder.h"

namespace tailrace {

// One entry of `transforms`. A step binds to a schema and then transforms row images, writing
// columns or a route. It never sees the operation or the format.
// After it is read, any thread may bind it, and it outlives its plans.
class Step {
 public:
  virtual ~Step() = default;

  // Declares the step's own keys. Every step that has keys also gets `tables` and `exclude_tables`.
  virtual void Declare(config::Options& /*options*/) {}
  // Reports mistakes that span keys.
  virtual void Validate(const config::Options& /*options*/) {}
  // For a step whose whole value is data: reads it and returns true.
  virtual bool ReadWhole(const config::Node& /*node*/) { return false; }

  // Whatever could repeat what it hides must go too.
  struct Hides {
    bool tables = false;  // Or what it hides depends on a table's name.
    bool rows = false;
    bool values = false;

    [[nodiscard]] bool any() const { return tables || rows || values; }
  };
  [[nodiscard]] virtual Hides hides() const { return {}; }
  // The same for the table that it is about to bind to.
  [[nodiscard]] virtual Hides HidesOf(const Binder& /*binder*/) const { return hides(); }

  // Whether its result depends on which columns a row leaves out, or on their order.
  [[nodiscard]] virtual bool depends_on_shape() const { return false; }

  // Whether its result depends on how many messages came before, so that one worker must see all.
  [[nodiscard]] virtual bool counts_messages() const { return false; }
  [[nodiscard]] virtual bool sets_topic() const { return false; }
  // Whether it has rules for tables by name, and so must see those that later renames give them.
  [[nodiscard]] virtual bool matches_tables() const { return false; }

  // What it asks of the way that a run keeps its place.
  struct Needs {
    bool one_run = false;     // No later run goes on from it.
    bool position = false;    // A later run does.
    bool start_time = false;  // A later run knows when the first began.
  };
  [[nodiscard]] virtual Needs needs() const { return {}; }

  struct Renaming {
    TableName name;
    config::RuleId rule;
  };
  // Asked before any step binds, so that a step can select a table by a name that it gets later.
  [[nodiscard]] virtual std::optional<Renaming> Rename(TableNames /*names*/) const {
    return std::nullopt;
  }

  // The copies that it makes of a table, each of which gets a plan of its own.
  [[nodiscard]] virtual std::vector<Renaming> Copies(TableNames /*names*/) const { return {}; }

  virtual void Bind(Binder& binder) const = 0;
};

struct StepKind {
  std::string_view name;
  std::string_view help;
  std::unique_ptr<Step> (*make)();
};

template <typename T>
[[nodiscard]] std::unique_ptr<Step> MakeStep() {
  return std::make_unique<T>();
}

}  // namespace tailrace
