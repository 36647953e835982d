#include "table/address.h"

#include "config/fields.h"

namespace tailrace::table {

void Address::Declare(config::Options& options) {
  const auto read_path = [this](const config::Node& node) {
    const std::string text = config::ReadPath(node);
    if (text == "-" || text == ":memory:") throw Error("a SQLite database needs a file");
    path = node.document().Resolve(text);
  };
  options.Optional("path", {"path", "", read_path}, "A SQLite file, which is made if need be.");
  options.Optional("dsn", config::NonEmptyText(dsn),
                   "A PostgreSQL database, as a libpq connection string or URI.");
}

void Address::Validate(const config::Options& options) const {
  if (path.empty() == dsn.empty()) {
    options.Report("dsn", "give either `path` for SQLite or `dsn` for PostgreSQL");
  } else if (path.string().starts_with("postgres") &&
             path.string().find(":/") != std::string::npos) {
    options.Report("path", "a PostgreSQL database is given as `dsn`");
  }
}

}  // namespace tailrace::table
