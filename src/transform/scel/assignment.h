#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "transform/binder.h"
#include "transform/scel/gate.h"

namespace tailrace::scel {

// Puts values that have been computed in one column, variable or part of the message.
struct Assignment {
  // Gives what a row assigns, from the computed value. Absent if it assigns nothing here.
  using Pick = std::function<expr::Value(expr::Value computed, const Batch& batch, uint32_t row,
                                         expr::Context& context)>;

  std::shared_ptr<const Gate> gate;
  Binder::Definition computed;  // Absent for the rows that assign nothing.
  Pick pick;                    // Null if all rows assign it as it is.
  std::optional<Type> picked_type;

  ColumnIndex target = 0;
  bool reads_old = false;  // The target may have a value.
  std::string path;        // Inside the target.
  bool overwrite = true;

  void Bind(Binder& binder) const;
};

// Adds what makes the rows go where a part of the message now says.
struct PartRouting {
  UnknownOldRow policy;
  bool independent;
  bool never_reused;

  void Bind(Part part, Binder& binder) const;
};

}  // namespace tailrace::scel
