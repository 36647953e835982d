#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "config/options.h"
#include "connectors/kafka/handles.h"

namespace tailrace::kafka {

using Properties = std::map<std::string, std::string, std::less<>>;

// The keys that the source and the sink share: how to reach a cluster.
class ClientSettings {
 public:
  void Declare(config::Options& options);

  // The user's properties, over `defaults`.
  [[nodiscard]] Conf Configure(const Properties& defaults) const;
  [[nodiscard]] bool Has(std::string_view property) const { return properties_.contains(property); }

  // Makes one of librdkafka's messages safe to print.
  [[nodiscard]] std::string WithoutSecrets(std::string text) const;

 private:
  void ReadBrokers(const config::Node& item);
  void ReadProperty(const config::Node& key, const config::Node& value);

  std::vector<std::string> brokers_;
  Properties properties_;
};

}  // namespace tailrace::kafka
