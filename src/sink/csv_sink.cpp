#include <algorithm>
#include <map>
#include <unordered_map>

#include "sink/rewriting_sink.h"

#include "base/fail.h"
#include "sink/csv_writer.h"
#include "sink/line_style.h"
#include "source/csv_fields.h"
#include "source/syntax.h"

namespace tailrace {
namespace {

using Columns = std::vector<std::string>;

Columns ParseHeader(std::string_view record, char separator, const OutputFile& file) {
  record = WithoutByteOrderMark(record);
  record.remove_suffix(record.ends_with("\r\n") ? 2 : 1);
  const Buffer padded(record);
  const kernels::ByteSet marks = CsvFields::MarksFor(separator);
  Columns columns;
  CsvFields fields(padded.view(), marks);
  while (!fields.done()) {
    const CsvFields::Field field = fields.Next();
    std::string& name = columns.emplace_back();
    for (size_t i = 0; i < field.text.size(); i += field.quoted && field.text[i] == '"' ? 2 : 1) {
      name += field.text[i];
    }
  }
  if (!fields.flaw().empty()) {
    Fail("cannot append to {}: it does not start with a CSV header. Move it away",
         file.path().string());
  }
  return columns;
}

// A row is converted when the sink is asked whether it refuses it, since that is most of the work.
class CsvFiles final : public RewritingSink {
 public:
  CsvFiles(std::unique_ptr<FileSink> sink, LineStyle& style)
      : RewritingSink(std::move(sink)),
        style_(style),
        writer_(style.csv->separator, style.csv->escapes_formulas) {
    for (const std::string& name : style.csv->columns) listed_.push_back(writer_.Shown(name));
    // A run with no rows still gives its header.
    if (OutputFile* file = files().only_file()) SheetOf(*file);
  }

  std::optional<std::string> Refusal(const Message& message) override {
    OutputFile& file = files().FileOf(message);
    Sheet& sheet = SheetOf(file);
    try {
      if (sheet.table == nullptr) {
        SetHeader(file, sheet, writer_.ColumnsOf(message.bytes), Sheet::Origin::kFirstRow);
      }
      Convert(message, sheet);
      return std::nullopt;
    } catch (const CsvWriter::UnknownColumn& column) {
      return fmt::format("the row has column {}, which the CSV header lacks. {}", column.what(),
                         Remedy(sheet.origin));
    } catch (const Error& error) {
      return error.what();
    }
  }

  void Write(std::span<const Message> messages) override {
    if (!AreStaged(messages)) {
      for (const Message& message : messages) Convert(message, SheetOf(files().FileOf(message)));
    }
    WriteStaged(messages.size());
  }

  void Close(bool complete) override {
    RewritingSink::Close(complete);
    OutputFile* file = files().only_file();
    if (file != nullptr && file->is_stream() && !file->is_empty() &&
        last_sheet_->table != nullptr) {
      style_.piped_columns = last_sheet_->table->columns();
    }
  }

 private:
  struct Sheet {
    enum class Origin : uint8_t { kListed, kFirstRow, kFile };

    CsvWriter::Table* table = nullptr;
    Origin origin = Origin::kListed;
  };

  static std::string_view Remedy(Sheet::Origin origin) {
    switch (origin) {
      case Sheet::Origin::kListed:
        return "Add it to the sink's `columns`, or drop it with a `columns` step. For several "
               "tables, put {table} in the sink's path";
      case Sheet::Origin::kFile:
        return "The header is that of the file that this run appends to.\n  Move the file away "
               "and list every column in the sink's `columns`. For several tables, put {table} in "
               "the sink's path";
      default:
        return "The header came from the file's first row, and a delete may hold only its key, a "
               "truncate nothing.\n  List every column in the sink's `columns`. For several "
               "tables, put {table} in the sink's path";
    }
  }

  void Convert(const Message& message, const Sheet& sheet) {
    Stage(message, [&](Buffer& out) { writer_.Write(message.bytes, *sheet.table, out); });
  }

  Sheet& SheetOf(OutputFile& file) {
    if (&file == last_file_) return *last_sheet_;
    const auto [entry, is_new] = sheets_.try_emplace(&file);
    if (is_new) Adopt(file, entry->second);
    last_file_ = &file;
    last_sheet_ = &entry->second;
    return entry->second;
  }

  void Adopt(OutputFile& file, Sheet& sheet) {
    const std::string first = file.FirstRecord();
    Columns found = file.is_stream() ? style_.piped_columns : Columns();
    if (!first.empty()) found = ParseHeader(first, style_.csv->separator, file);
    if (!listed_.empty() && !found.empty() && found != listed_) {
      Fail("cannot append to {}: its header is not the sink's `columns`. Move it away",
           file.path().string());
    }
    if (file.is_stream() && !found.empty()) {
      sheet = {&TableOf(found),
               listed_.empty() ? Sheet::Origin::kFirstRow : Sheet::Origin::kListed};
    } else if (!listed_.empty()) {
      SetHeader(file, sheet, listed_, Sheet::Origin::kListed);
    } else if (!found.empty()) {
      SetHeader(file, sheet, found, Sheet::Origin::kFile);
    }
  }

  void SetHeader(OutputFile& file, Sheet& sheet, const Columns& columns, Sheet::Origin origin) {
    sheet = {&TableOf(columns), origin};
    file.SetHeader(writer_.HeaderOf(*sheet.table));
  }

  CsvWriter::Table& TableOf(const Columns& columns) {
    return tables_.try_emplace(columns, columns).first->second;
  }

  LineStyle& style_;
  CsvWriter writer_;
  Columns listed_;
  std::map<Columns, CsvWriter::Table> tables_;  // Shards and subtables share theirs.
  std::unordered_map<const OutputFile*, Sheet> sheets_;
  const OutputFile* last_file_ = nullptr;
  Sheet* last_sheet_ = nullptr;
};

}  // namespace

std::unique_ptr<Sink> CsvSink(std::unique_ptr<FileSink> files, LineStyle& style) {
  return std::make_unique<CsvFiles>(std::move(files), style);
}

}  // namespace tailrace
