#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "config/document.h"
#include "stage/mappings.h"
#include "table/address.h"

namespace tailrace::stage {

// A job file.
class Job {
 public:
  // Throws ConfigError with every mistake.
  void Load(config::Document& document);

  void Declare(config::Options& options);
  void DeclareInput(config::Options& options);
  void DeclareOutput(config::Options& options);

  // The command's config.json.
  [[nodiscard]] std::string Configuration() const;
  // Whether NAME=VALUE says how to reach the database.
  [[nodiscard]] bool IsCredential(std::string_view variable) const;

  std::string name;
  table::Address database;
  std::filesystem::path files;
  Staging staging = Staging::kCsv;
  uint32_t timeout_seconds = 3600;
  bool loads_undeclared = false;
  std::vector<std::string> attached_buckets;

  std::vector<InputTable> input_tables;
  std::vector<InputFiles> input_files;
  bool reads_storage = false;
  std::vector<OutputTable> output_tables;
  std::vector<OutputFile> output_files;
  std::string default_bucket;
  std::string type_support = "authoritative";

 private:
  void Validate(const config::Options& options) const;
  void ReadDatabase(const config::Node& node);

  std::vector<std::string> database_variables_;

  // As JSON.
  struct Lists {
    std::vector<std::string> tables;
    std::vector<std::string> files;
  };
  Lists input_;
  Lists output_;
  std::map<std::string_view, std::string> passed_on_ = {
      {"parameters", "{}"}, {"image_parameters", "{}"}, {"action", R"("run")"}};
};

}  // namespace tailrace::stage
