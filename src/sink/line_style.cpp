#include "sink/line_style.h"

#include <algorithm>

#include "base/fail.h"
#include "base/names.h"
#include "config/fields.h"
#include "source/file_source.h"

namespace tailrace {

void CsvStyle::Declare(config::Options& options) {
  options.Optional(
      "columns",
      config::Each("names",
                   [this](const config::Node& node) {
                     const std::string name = node.Text();
                     if (std::ranges::count(columns, name) > 0)
                       Fail("{} is listed twice", Quoted(name));
                     columns.push_back(name);
                   }),
      "The header of [CSV](csv.md#writing). Without it, the names in each file's first row.");
  options.Optional(
      "separator",
      {"character", "", [this](const config::Node& node) { separator = ReadSeparator(node); }},
      "What separates the fields of CSV. It may be `tab`. Without it, the source's, or else a "
      "comma.");
  options.Optional(
      "formulas", config::Choice(escapes_formulas, {{"keep", false}, {"escape", true}}),
      "`escape` puts an apostrophe before each cell of CSV that a spreadsheet could run.");
}

}  // namespace tailrace
