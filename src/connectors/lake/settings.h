#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/options.h"
#include "json/relaxed.h"
#include "transform/chain.h"

namespace tailrace::lake {

inline constexpr std::string_view kCommitTimeColumn = "__commit_time";

enum class FileFormat : uint8_t { kParquet, kJsonLines };

struct Settings {
  // A key of Skippr's, whose variable in the environment stands in if it is missing or blank.
  struct SkipprKey {
    std::string_view name;
    std::function<void(const std::vector<std::string>& items)> read;
    std::vector<std::string> items;
  };

  std::filesystem::path path;
  FileFormat format = FileFormat::kParquet;
  size_t file_bytes = size_t{128} << 20;
  unsigned file_seconds = 60;
  size_t buffer_bytes = size_t{16} << 20;

  std::vector<std::string> namespace_fields;
  std::vector<std::string> partition_fields;
  std::vector<std::string> allowed_values;
  std::vector<std::string> time_fields;
  size_t time_depth = 0;  // How many of year, month, day, hour and minute.
  std::string time_prefix;
  std::optional<int32_t> epoch_scale;  // Decimal places of the second that an integer counts in.
  std::vector<std::string> order_fields;

  std::vector<std::string> injected;  // Their values choose no table and no folder.

  // The names of the folders above each file: those of the fields, and then those of the time.
  std::vector<std::string> folders;

  [[nodiscard]] std::string_view extension() const {
    return format == FileFormat::kParquet ? "parquet" : "jsonl";
  }

  void Declare(config::Options& options);
  void Validate(const config::Options& options);
  // Hands over what the keys for reading and shaping records stand for.
  void Shape(json::Leniency& leniency, Chain& chain);

  // Whether a field is an injected column, or a path into one.
  [[nodiscard]] bool IsInjected(std::string_view field) const;

 private:
  void DeclareShaping(config::Options& options);
  void DeclareList(config::Options& options, std::string_view name,
                   std::vector<std::string>& target, std::string_view help);
  void DeclareText(config::Options& options, std::string_view name, std::string form,
                   std::function<void(const std::string&)> read, std::string_view help);
  void NameFolders(const config::Options& options);

  std::vector<SkipprKey> skippr_keys_;
  std::vector<std::string> event_time_;

  std::optional<config::Node> where_;  // Stands for a key that may be in the environment.
  json::Leniency leniency_;
  std::unique_ptr<Step> unnest_;
  std::unique_ptr<Step> inject_;
  bool flattens_ = false;
};

}  // namespace tailrace::lake
