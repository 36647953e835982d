#pragma once

#include <string>
#include <string_view>

#include "model/projection.h"
#include "model/type.h"

// Types as databases name them. A name that is not known gives no type.

namespace tailrace {

[[nodiscard]] Type PostgresType(std::string_view name);
[[nodiscard]] Type MysqlType(std::string_view name);
[[nodiscard]] Type DataTransferType(std::string_view name);

// Whether a column's values fit a database's type of that name after the steps.
[[nodiscard]] bool StillFits(std::string_view name, const Projection::Output& column);

// These give JSON.
[[nodiscard]] std::string PostgresName(Type type);
[[nodiscard]] std::string PostgresOid(Type type);
[[nodiscard]] std::string MysqlName(Type type);
[[nodiscard]] std::string JdbcCode(Type type);
[[nodiscard]] std::string DataTransferName(Type type);

}  // namespace tailrace
