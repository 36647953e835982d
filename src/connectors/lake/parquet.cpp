#include "connectors/lake/parquet.h"

#include <arrow/array/array_base.h>
#include <arrow/array/data.h>
#include <arrow/array/util.h>
#include <arrow/io/buffered.h>
#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <arrow/type.h>
#include <parquet/arrow/writer.h>

#include <memory>
#include <utility>

#include "base/fail.h"

namespace tailrace::lake {
namespace {

using Kind = ColumnType::Kind;

arrow::FieldVector FieldsOf(std::span<const ColumnType> columns);

std::shared_ptr<arrow::DataType> TypeOf(const ColumnType& type) {
  const auto unit = type.scale == 9 ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO;
  switch (type.kind) {
    case Kind::kNull:
      return arrow::null();
    case Kind::kBoolean:
      return arrow::boolean();
    case Kind::kInt16:
      return arrow::int16();
    case Kind::kInt32:
      return arrow::int32();
    case Kind::kInt64:
      return arrow::int64();
    case Kind::kDecimal:
      return arrow::decimal128(type.whole + type.scale, type.scale);
    case Kind::kFloat:
      return arrow::float32();
    case Kind::kDouble:
      return arrow::float64();
    case Kind::kDate:
      return arrow::date32();
    case Kind::kTimestamp:
      return arrow::timestamp(unit, "UTC");
    case Kind::kLocalTimestamp:
      return arrow::timestamp(unit);
    case Kind::kTime:
      return arrow::time64(unit);
    case Kind::kText:
      return arrow::utf8();
    case Kind::kBytes:
      return arrow::binary();
    case Kind::kList:
      return arrow::list(FieldsOf(type.members).front());
    case Kind::kStruct:
      break;
  }
  return arrow::struct_(FieldsOf(type.members));
}

arrow::FieldVector FieldsOf(std::span<const ColumnType> columns) {
  arrow::FieldVector fields;
  for (const ColumnType& column : columns)
    fields.push_back(arrow::field(column.name, TypeOf(column)));
  return fields;
}

// It borrows the vector's memory.
std::shared_ptr<arrow::ArrayData> DataOf(const Vector& vector,
                                         const std::shared_ptr<arrow::DataType>& type) {
  const Kind kind = vector.type().kind;
  arrow::BufferVector buffers = {vector.nulls() == 0 || kind == Kind::kNull
                                     ? nullptr
                                     : arrow::Buffer::Wrap(vector.validity())};
  if (!vector.offsets().empty()) buffers.push_back(arrow::Buffer::Wrap(vector.offsets()));
  if (kind != Kind::kNull && !vector.type().is_nested()) {
    buffers.push_back(std::make_shared<arrow::Buffer>(vector.values()));
  }
  arrow::ArrayDataVector members;
  for (int i = 0; i < type->num_fields(); ++i) {
    members.push_back(DataOf(vector.members()[i], type->field(i)->type()));
  }
  return arrow::ArrayData::Make(type, static_cast<int64_t>(vector.size()), std::move(buffers),
                                std::move(members), static_cast<int64_t>(vector.nulls()));
}

// Parquet numbers only the columns that are not nested.
int32_t CountLeaves(std::span<const ColumnType> columns) {
  int32_t count = 0;
  for (const ColumnType& column : columns) count += std::max(CountLeaves(column.members), 1);
  return count;
}

class ArrowWriter final : public ParquetWriter {
 public:
  ArrowWriter(std::filesystem::path path, std::span<const ColumnType> columns,
              std::span<const size_t> sorted_by)
      : path_(std::move(path)), schema_(FieldsOf(columns)) {
    constexpr int64_t kBufferBytes = 64 << 10;
    std::vector<parquet::SortingColumn> order;
    for (const size_t column : sorted_by) {
      order.push_back({CountLeaves(columns.first(column)), false, false});
    }
    arrow::MemoryPool* pool = arrow::system_memory_pool();
    file_ = Take(arrow::io::BufferedOutputStream::Create(
        kBufferBytes, pool, Take(arrow::io::FileOutputStream::Open(path_.string()))));
    writer_ = Take(parquet::arrow::FileWriter::Open(schema_, pool, file_,
                                                    parquet::WriterProperties::Builder()
                                                        .memory_pool(pool)
                                                        ->compression(parquet::Compression::SNAPPY)
                                                        ->disable_dictionary()
                                                        ->set_sorting_columns(std::move(order))
                                                        ->build()));
  }

  void WriteRowGroup(std::span<const Vector> columns) override {
    Check(writer_->NewRowGroup());
    for (int i = 0; i < schema_.num_fields(); ++i) {
      Check(writer_->WriteColumnChunk(
          *arrow::MakeArray(DataOf(columns[i], schema_.field(i)->type()))));
    }
  }

  void Close() override {
    Check(writer_->Close());
    Check(file_->Close());
  }

 private:
  void Check(const arrow::Status& status) const {
    if (!status.ok()) Fail("cannot write {}: {}", path_.string(), status.ToString());
  }

  template <typename T>
  T Take(arrow::Result<T> result) const {
    Check(result.status());
    return std::move(result).ValueUnsafe();
  }

  std::filesystem::path path_;
  arrow::Schema schema_;
  std::shared_ptr<arrow::io::OutputStream> file_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace

ParquetWriter* TailraceOpenParquet(const std::filesystem::path& path,
                                   std::span<const ColumnType> columns,
                                   std::span<const size_t> sorted_by) {
  return std::make_unique<ArrowWriter>(path, columns, sorted_by).release();
}

}  // namespace tailrace::lake
