#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/fields.h"
#include "stage/csv_file.h"
#include "stage/file_store.h"
#include "table/mapping.h"
#include "transform/mapping/input_keys.h"

// The entries of Keboola's four lists.

namespace tailrace::stage {

enum class Staging : uint8_t { kCsv, kSqlite };

struct InputTable {
  void Declare(config::Options& options);
  void Validate(const config::Options& options);

  Staging staging = Staging::kCsv;
  std::string source;
  std::string destination;
  mapping::InputKeys keys;
};

struct InputFiles {
  struct TagRule {
    void Declare(config::Options& options);

    std::string name;
    bool excludes = false;
  };

  void Declare(config::Options& options);
  void Validate(const config::Options& options) const;

  // By its id or tags alone.
  [[nodiscard]] bool Selects(const StoredFile& file) const;
  // The same for entries that select by the same tags.
  [[nodiscard]] std::string Identity() const;

  Tags tags;
  std::vector<TagRule> rules;
  std::vector<int64_t> ids;
  std::optional<Moment> changed_since;
  bool adaptive = false;
  uint64_t limit = 0;
  Tags processed_tags;
};

// An entry of `schema`, or of `columns`. Nothing means not given.
struct OutputColumn {
  void Declare(config::Options& options);
  void FallBackOn(const OutputColumn& other);

  std::string name;
  std::optional<Cast> cast;
  std::optional<bool> nullable;
  std::optional<bool> in_key;
};

struct OutputTable {
  void Declare(config::Options& options);
  // All but `source`.
  void DeclareForManifest(config::Options& options);
  void Validate(const config::Options& options) const;

  // Takes from the manifest each key that is not given here, and merges columns by name.
  void FallBackOn(const OutputTable& manifest);
  [[nodiscard]] std::vector<std::string> Key() const;
  [[nodiscard]] CsvStyle style() const {
    return {delimiter.value_or(','), enclosure.value_or('"')};
  }

  Staging staging = Staging::kCsv;
  std::string source;
  std::string destination;
  table::Mapping mapping;
  std::vector<OutputColumn> columns;
  bool has_schema = false;
  std::optional<bool> has_header;
  std::optional<bool> write_always;
  std::optional<char> delimiter;
  std::optional<char> enclosure;
};

struct OutputFile {
  void Declare(config::Options& options);
  void DeclareForManifest(config::Options& options);

  std::string source;
  std::optional<Tags> tags;
};

// A map, or nothing, whose keys `declare` gives.
template <typename Declare>
[[nodiscard]] config::Field Map(Declare declare) {
  return config::UnlessBlank({"map", "", [=](const config::Node& node) {
                                config::Options options;
                                declare(options);
                                options.Read(node);
                              }});
}

// A list of maps. Each is read into a copy of `blank`, and `take` gets those with no mistake.
template <typename T, typename Take>
[[nodiscard]] config::Field Maps(const T& blank, Take take) {
  return config::UnlessBlank(config::Each("list of maps", [=](const config::Node& item) {
    T entry = blank;
    const size_t earlier_mistakes = item.document().mistakes();
    config::Section(entry).read(item);
    if (item.document().mistakes() == earlier_mistakes) take(std::move(entry), item);
  }));
}

}  // namespace tailrace::stage
