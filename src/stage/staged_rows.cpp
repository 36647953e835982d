#include "stage/staged_rows.h"

#include <algorithm>

#include "stage/values.h"

namespace tailrace::stage {
namespace {

using table::Column;
using table::Value;

class Csv final : public StagedRows {
 public:
  Csv(const Folder& folder, const OutputTable& output) : folder_(folder), output_(output) {
    const std::string name = "out/tables/" + output.source;
    for (const OutputColumn& column : output.columns) columns_.push_back({column.name});
    has_header_ = output.has_header.value_or(columns_.empty());
    const bool is_sliced = folder.KindOf(name) == Folder::Kind::kFolder;
    if (columns_.empty() && (is_sliced || !has_header_)) {
      Fail("{} has {}, so its mapping or manifest must give columns or schema", Quoted(name),
           is_sliced ? "slices" : "no header");
    }
    for (const std::string& slice : folder.List(name)) {
      CheckPlainName(slice);
      files_.push_back(fmt::format("{}/{}", name, slice));
    }
    if (!is_sliced) files_.push_back(name);
    if (columns_.empty()) Parse(name, [&](CsvInput& csv) { ReadHeader(csv); });
  }

  void Read(const Take& take) const override {
    for (const std::string& file : files_) Parse(file, [&](CsvInput& csv) { ReadRows(csv, take); });
  }

 private:
  template <typename Use>
  void Parse(const std::string& file, const Use& use) const {
    CsvInput csv(folder_.Open(file), output_.style());
    try {
      use(csv);
    } catch (const BadRow& error) {
      Fail("{}:{}: {}", file, csv.line(), error.what());
    }
  }

  static bool Next(CsvInput& csv, bool skips_blank) try {
    while (csv.Next()) {
      if (!skips_blank || !csv.is_blank()) return true;
    }
    return false;
  } catch (const Error& error) {
    throw BadRow(error.what());
  }

  void ReadHeader(CsvInput& csv) {
    if (!Next(csv, /*skips_blank=*/true)) {
      Fail<BadRow>("the file is empty. An empty result needs a header, or columns in its manifest");
    }
    for (const std::string_view name : csv.cells()) columns_.push_back({std::string(name)});
    const auto is_spaced = [](std::string_view name) { return name.starts_with(' '); };
    if (columns_.size() > 1 && std::ranges::all_of(csv.cells().subspan(1), is_spaced)) {
      Fail<BadRow>("a space follows each delimiter, and would be part of each value. Remove them");
    }
    if (columns_.size() == 1 && !output_.delimiter &&
        columns_[0].name.find_first_of(";\t|") != std::string::npos) {
      Fail<BadRow>(
          "the header seems to be separated by something other than commas. Set delimiter");
    }
  }

  void ReadRows(CsvInput& csv, const Take& take) const {
    if (has_header_) Next(csv, /*skips_blank=*/true);
    std::vector<Value> row(columns_.size());
    for (bool is_first = true; Next(csv, /*skips_blank=*/row.size() > 1); is_first = false) {
      const std::span<const std::string_view> cells = csv.cells();
      if (cells.size() != row.size()) {
        Fail<BadRow>(
            "the record has {} field{}, and the table has {}. A field that holds the "
            "delimiter needs quotes",
            cells.size(), cells.size() == 1 ? "" : "s", row.size());
      }
      if (is_first && !has_header_ && !output_.has_header &&
          std::ranges::equal(cells, columns_, {}, {}, &Column::name)) {
        Fail<BadRow>("the columns are named, and yet this looks like a header. Set has_header");
      }
      std::ranges::transform(cells, row.begin(), [](std::string_view cell) {
        return cell.data() == nullptr ? Value() : Value{cell, table::ValueType::kText};
      });
      take(row);
    }
  }

  const Folder& folder_;
  const OutputTable& output_;
  std::vector<std::string> files_;
  bool has_header_ = true;
};

class Workspace final : public StagedRows {
 public:
  Workspace(table::Storage& workspace, const OutputTable& output)
      : workspace_(workspace), table_(workspace.Describe(output.source).value()) {
    const auto add = [&](const Column& column) {
      if (EqualIgnoringCase(column.name, table::kStampColumn)) return;
      selection_.columns.push_back(column.name);
      // CREATE TABLE AS says NUM of dates and times too, so only the values can tell.
      const bool is_vague = column.declared == "NUM";
      columns_.push_back({column.name, is_vague ? table::ValueType::kNull : column.type});
    };
    if (output.columns.empty()) std::ranges::for_each(table_.columns, add);
    for (const OutputColumn& listed : output.columns) {
      const Column* column = ColumnNamed(table_, listed.name);
      if (column == nullptr) {
        Fail("the staged table {} has no column {}", Quoted(output.source), Quoted(listed.name));
      }
      add(*column);
    }
  }

  void Read(const Take& take) const override {
    uint64_t number = 0;
    try {
      workspace_.Read(table_, selection_, [&](std::span<const Value> row) {
        ++number;
        take(row);
        return true;
      });
    } catch (const BadRow& error) {
      Fail("row {} of the staged table {}: {}", number, Quoted(table_.name.name), error.what());
    }
  }

 private:
  table::Storage& workspace_;
  table::Storage::Table table_;
  table::Storage::Selection selection_;
};

}  // namespace

std::unique_ptr<StagedRows> CsvRows(const Folder& folder, const OutputTable& output) {
  return std::make_unique<Csv>(folder, output);
}

std::unique_ptr<StagedRows> WorkspaceRows(table::Storage& workspace, const OutputTable& output) {
  return std::make_unique<Workspace>(workspace, output);
}

}  // namespace tailrace::stage
