#include <algorithm>

#include "base/fail.h"
#include "config/fields.h"
#include "connectors/connectors.h"
#include "connectors/table/keeper.h"
#include "connectors/table/sink.h"
#include "sink/rehearsal.h"

namespace tailrace {
namespace table {
namespace {

class TableSinkType final : public SinkType, public Rehearses {
 public:
  void Declare(config::Options& options) override {
    options_.address.Declare(options);
    options_.routes.Declare(options);
    options.Optional("timestamp", config::Flag(options_.stamps),
                     "Gives each table the column `_timestamp`, the time of a row's last change.");
    options.Optional("on_unsent",
                     config::Choice(options_.allows_unsent, {{"stop", false}, {"keep", true}}),
                     "What to do with an insert that leaves out a TOAST value. `keep` leaves what "
                     "is stored, or NULL.");
  }

  void Validate(const config::Options& options) override {
    options_.address.Validate(options);
    options_.routes.Validate(options);
  }

  [[nodiscard]] Traits traits() const override {
    const auto names_shard = [](const Route& route) {
      return route.destination.Has(NameTemplate::Name::kShard);
    };
    return {.names_shard = std::ranges::any_of(options_.routes.all(), names_shard),
            .best = Guarantee::kCutBack,
            .file = options_.address.path,
            .rows = Traits::Rows::kOldAndNew,
            .keeps_position = true};
  }

  void CheckUpstream(const Upstream& upstream) const override {
    if (upstream.endless && std::ranges::any_of(options_.routes.all(), &Route::clears)) {
      Fail(
          "incremental: false and delete_where are done once for a whole input, and this source "
          "has no end. Remove them");
    }
  }

  [[nodiscard]] std::unique_ptr<Sink> Open(const SinkContext& context) const override {
    struct stat status = {};
    if (::stat(options_.address.path.c_str(), &status) == 0) {
      const std::optional<FileIdentity> identity = FileIdentity::Of(status);
      if (const auto taken = identity ? context.taken.find(*identity) : context.taken.end();
          taken != context.taken.end()) {
        Fail<ConfigError>("cannot write {}: it is {}", options_.address.path.string(),
                          taken->second);
      }
    }
    return OpenSink(options_, context);
  }

  [[nodiscard]] std::unique_ptr<Sink> Rehearse(const SinkContext& context) const override {
    return RehearseSink(options_, context);
  }

  [[nodiscard]] std::string Purpose() const override {
    std::string destinations;
    for (const Route& route : options_.routes.all()) destinations += route.destination_text + '\n';
    return destinations;
  }

  void Recall(Keeping& keeping, const Runtime& runtime) const override {
    Storage storage(options_.address, Storage::Use::kWrite, runtime);
    table::Recall(storage, keeping);
  }

  [[nodiscard]] std::vector<KeptOffset> RecallOffsets(const Keeping& keeping,
                                                      const Runtime& runtime) const override {
    Storage storage(options_.address, Storage::Use::kRead, runtime);
    return table::RecallOffsets(storage, keeping);
  }

 private:
  SinkOptions options_;
};

}  // namespace
}  // namespace table

extern const SinkKind kTableSink = {
    "table", "Keeps tables in a SQLite file or in PostgreSQL. See [Tables](tables.md).",
    []() -> std::unique_ptr<SinkType> { return std::make_unique<table::TableSinkType>(); }};

}  // namespace tailrace
