#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "config/document.h"
#include "model/cell.h"
#include "model/type.h"

namespace tailrace {

// A value from the configuration that is to stand in a column of any type.
class Constant {
 public:
  // The constant for one type. Feeds spell a type in several ways, so it follows what it replaces.
  struct Encoded {
    struct Forms {
      Buffer string;
      Buffer number;
      Buffer boolean;
      Buffer nested;
    };

    std::optional<Type> new_type;  // Nothing if the column keeps its own.
    std::shared_ptr<const Forms> forms;

    void Replace(Cell& cell) const;
  };

  // Throws unless the node is a string, a number or a boolean.
  explicit Constant(const config::Node& node);

  [[nodiscard]] const std::string& json() const { return json_; }
  [[nodiscard]] bool is_uuid() const;
  [[nodiscard]] Encoded Encode(Type type) const;

 private:
  std::string text_;
  std::string json_;
};

}  // namespace tailrace
