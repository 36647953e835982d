#include <re2/re2.h>

#include <any>
#include <atomic>
#include <exception>
#include <iterator>
#include <memory>
#include <utility>

#include "config/fields.h"
#include "connectors/connectors.h"
#include "connectors/postgres/feed.h"

namespace tailrace {
namespace postgres {
namespace {

std::string TextOf(const auto& id) {
  std::string text;
  id.Write(std::back_inserter(text));
  return text;
}

class PostgresSource final : public Source {
 public:
  PostgresSource(Settings settings, const SourceContext& context)
      : settings_(std::move(settings)),
        context_(context),

        waiter_(context.runtime.stop),
        passed_(Bookmark::Parse(context.saved)),
        feed_(settings_, context, passed_, waiter_, confirmed_lsn_) {
    passed_.slot = settings_.slot;
    passed_.system = feed_.system();
  }

  [[nodiscard]] bool blocks() const override { return true; }

  void Claim(Input& input) override {
    Piece piece(input.buffer, context_.limits.chunk_bytes);
    try {
      Fill(piece, input);
    } catch (const Interrupted&) {
      input.last = true;
    } catch (const Error& error) {
      input.last = true;
      input.error = error.what();
      input.error_may_pass = dynamic_cast<const Outage*>(&error) != nullptr;
    }
    // Before a slot has been accepted, there is no position that could replace the saved one.
    if (!feed_.has_position()) return;
    feed_.Seal(piece.receipt);
    piece.receipt.number = ++claimed_;
    input.text = piece.text();
    input.detail = std::move(piece.receipt);
  }

  void KeepAlive() override {
    try {
      if (!failure_) feed_.KeepAlive();
    } catch (const Error&) {
      failure_ = std::current_exception();
    }
  }

  void Abandon() override { waiter_.Abandon(); }

  void Pass(const Input& input, uint32_t lines, bool whole) override {
    const auto* receipt = std::any_cast<Receipt>(&input.detail);
    if (receipt == nullptr) return;
    const bool stops_within = !whole && lines < receipt->changes.size();
    const Cursor& cursor = stops_within ? receipt->changes[lines] : receipt->end;
    // The first piece may say that the saved position is given up.
    if (cursor.lsn == 0) passed_.cursor = {};
    passed_.cursor.Advance(cursor);
    passed_tables_ = receipt->tables;
    within_copy_ = receipt->within_copy;
    passed_number_ = receipt->number;
  }

  [[nodiscard]] std::optional<Position> Reached() override {
    if (passed_tables_ == nullptr || (within_copy_ && context_.guarantee == Guarantee::kCutBack)) {
      return std::nullopt;
    }
    passed_.tables = *passed_tables_;
    reached_lsn_ = passed_.cursor.lsn;
    reached_number_ = passed_number_;
    return Position{passed_.Json()};
  }

  void Confirm(const Position& /*position*/) override {
    if (reached_lsn_ > confirmed_lsn_) confirmed_lsn_ = reached_lsn_;
    saved_number_ = reached_number_;
    waiter_.Wake();
  }

  [[nodiscard]] Origin Locate(const Input& input, uint32_t line) const override {
    const auto* receipt = std::any_cast<Receipt>(&input.detail);
    if (receipt != nullptr && line < receipt->rows.size()) {
      const RowId& row = receipt->rows[line];
      if (row.item == 0) return {"the truncate that starts a snapshot", TextOf(row)};
      return {fmt::format("snapshot, ctid ({},{})", row.block, row.item), TextOf(row)};
    }
    if (receipt != nullptr && line < receipt->changes.size()) {
      const LineId& id = receipt->changes[line].next;
      return {fmt::format("commit LSN {}, change {}", LsnText(id.commit), id.change), TextOf(id)};
    }
    return {"the postgres source"};
  }

  [[nodiscard]] std::vector<std::string> Samples() override { return feed_.Samples(); }

 private:
  void Fill(Piece& piece, Input& input) {
    using Next = Feed::Next;
    if (failure_) std::rethrow_exception(failure_);
    while (saved_number_ < awaited_number_) waiter_.Wait(Waiter::kNoSocket);
    const Next next = feed_.Fill(piece);
    input.source_idle = next != Next::kMore;
    input.wants_checkpoint = next == Next::kCheckpoint || next == Next::kSaved;
    input.last = next == Next::kEnd;
    if (next == Next::kSaved) awaited_number_ = claimed_ + 1;
  }

  const Settings settings_;
  const SourceContext& context_;

  // Shared between the threads.
  Waiter waiter_;
  std::atomic<Lsn> confirmed_lsn_ = 0;
  std::atomic<uint64_t> saved_number_ = 0;

  // The ordered stage's.
  Bookmark passed_;
  std::shared_ptr<const std::string> passed_tables_;
  bool within_copy_ = false;
  uint64_t passed_number_ = 0;
  uint64_t reached_number_ = 0;
  Lsn reached_lsn_ = 0;

  // The claiming thread's.
  Feed feed_;
  uint64_t claimed_ = 0;
  uint64_t awaited_number_ = 0;
  std::exception_ptr failure_;
};

class PostgresType final : public SourceType {
 public:
  void Declare(config::Options& options) override {
    options.Required("dsn", config::NonEmptyText(settings_.dsn),
                     "A libpq connection string or URI. The role needs `REPLICATION`, and `SELECT` "
                     "on the tables.");
    options.Required("publication", config::NonEmptyText(settings_.publication),
                     "The publication that lists the tables. It must exist.");
    options.Required(
        "slot", config::NonEmptyText(settings_.slot),
        "The replication slot, which the first run creates. Each pipeline needs its own.");
    options.Optional("snapshot",
                     config::Choice(settings_.snapshots, {{"initial", true}, {"never", false}}),
                     "`initial` copies each table's rows before its changes. `never` copies only "
                     "on `--snapshot`.");
    options.Optional(
        "topic_prefix", config::NonEmptyText(settings_.topic_prefix),
        "The start of each event's topic, `prefix.schema.table`. Without it, the database's name.");
  }

  void Validate(const config::Options& options) override {
    if (!IsWellFormedDsn(settings_.dsn)) {
      options.Report("dsn", std::string(kDsnForms));
    }
    if (!RE2::FullMatch(settings_.slot, "[a-z0-9_]{1,63}")) {
      options.Report("slot",
                     "a slot's name has at most 63 lower-case letters, digits and underscores");
    }
  }

  [[nodiscard]] Traits traits() const override {
    return {.live = true,
            .frames = true,
            .needs_state = true,
            .database = true,
            .name = settings_.slot,
            .publication = settings_.publication};
  }

  [[nodiscard]] std::unique_ptr<Source> Open(const SourceContext& context) const override {
    return std::make_unique<PostgresSource>(settings_, context);
  }

 private:
  Settings settings_;
};

}  // namespace
}  // namespace postgres

SourceType* TailraceMakeSource() { return new postgres::PostgresType(); }

}  // namespace tailrace
