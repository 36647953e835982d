#include "connectors/postgres/feed.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/names.h"

namespace tailrace::postgres {
namespace {

using Gauge = Monitor::Gauge;
using State = Roster::State;
using namespace std::chrono_literals;

constexpr auto kLookInterval = 2s;
constexpr auto kIdleAdvanceInterval = 1s;
// The server sends each change by itself. Waking for each would cost both sides more than the work.
constexpr auto kGatherTime = 2ms;
constexpr auto kGatherPause = 200us;
// So that chores are done even while every change is skipped.
constexpr int kMostFramesAtOnce = 8192;

// Why the slot cannot give the changes that follow the bookmark, or nothing if it can.
std::string FaultOf(const std::optional<SlotStatus>& status, const std::string& slot,
                    const Cluster& cluster, const Bookmark& saved) {
  const Lsn lsn = saved.cursor.lsn;
  if (status && status->lost) return "is lost: PostgreSQL has removed WAL that it needs";
  if (lsn == 0) return "";
  if (saved.system != cluster.system) return "is on another cluster than the saved position";
  if (saved.slot != slot)
    return fmt::format("is not the slot of the saved position, {}", Quoted(saved.slot));
  if (!status) return "no longer exists";
  if (lsn > status->wal_end) return "is on a server whose WAL ends before the saved position";
  if (status->confirmed <= lsn) return "";
  return fmt::format("is at {}, ahead of the saved position {}", LsnText(status->confirmed),
                     LsnText(lsn));
}

}  // namespace

Feed::Feed(const Settings& settings, const SourceContext& context, const Bookmark& saved,
           Waiter& waiter, std::atomic<Lsn>& confirmed)
    : settings_(settings),
      context_(context),
      monitor_(context.runtime.monitor),
      waiter_(waiter),
      confirmed_(confirmed),
      start_(saved),
      slot_(context.trial ? TemporarySlotName() : settings.slot),
      sql_(settings.dsn, Connection::Mode::kSql, waiter),
      catalog_(sql_, settings.publication),
      replication_(settings.dsn, Connection::Mode::kReplication, waiter),
      cluster_(Cluster::Identify(replication_)),
      roster_(saved.tables, settings.snapshots, context),
      style_(settings.topic_prefix.empty() ? catalog_.database() : settings.topic_prefix,
             catalog_.database(), context.schemas ? Dialect::kConnect : Dialect::kPlain,
             context.facts),
      changes_(context, catalog_, roster_, style_, context.accepts_changes ? cluster_.wal_end : 0,
               [this] { Review(); }) {
  catalog_.RefuseToBeSynchronous();
  const std::vector<PublishedTable> tables = catalog_.Published();
  CheckRequest(tables);
  roster_.Review(tables, context.snapshot, context.accepts_changes);
  for (const Oid oid : roster_.ToCopy()) {
    if (const std::optional<CatalogTable> table = catalog_.Describe(oid)) CheckCopyable(*table);
  }
  waiter_.BeforeEachWait([this] {
    if (stream_) stream_->SendStatusIfDue();
  });
}

void Feed::CheckRequest(const std::vector<PublishedTable>& tables) const {
  for (const std::string& name : context_.snapshot.tables) {
    const SnapshotRequest request{.tables = {name}};
    if (std::ranges::none_of(tables, [&](const auto& table) {
          return request.Covers(table.names) && context_.output_name(table.names);
        })) {
      Fail<ConfigError>(
          "--snapshot names {}, which is not a table that the pipeline takes from publication {}",
          Quoted(name), Quoted(settings_.publication));
    }
  }
}

std::vector<std::string> Feed::Samples() {
  std::vector<std::string> samples;
  for (const PublishedTable& published : catalog_.Published()) {
    std::optional<CatalogTable> table = catalog_.Describe(published.oid);
    if (!table) continue;
    // No change of it is read, so its identity is no reason to refuse.
    table->insert_only |= !context_.output_name(table->names);
    samples.push_back(
        EventWriter(ShapeOf(table->AsRelation(), table, {}, catalog_), style_).Sample());
  }
  return samples;
}

Feed::Next Feed::Fill(Piece& piece) {
  waiter_.ThrowIfInterrupted();
  if (phase_ == Phase::kOpened) {
    Plan();
    phase_ = Phase::kPlanned;
    if (context_.snapshot.all || !context_.snapshot.tables.empty()) return Next::kSaved;
  }
  if (phase_ == Phase::kPlanned) {
    Start();
    phase_ = Phase::kStreaming;
    return Next::kSaved;
  }
  for (;; waiter_.ThrowIfInterrupted()) {
    KeepAlive();
    if (phase_ == Phase::kCopying) return Copy(piece);
    if (!snapshot_ && Clock::now() >= review_due_) Review();
    OpenSnapshotIfNeeded();
    if (ReachedGoal()) return snapshot_ ? OpenTable() : Next::kEnd;
    if (const std::optional<Next> next = Stream(piece)) return *next;
  }
}

void Feed::Seal(Receipt& receipt) {
  receipt.end = changes_.cursor();
  receipt.tables = roster_.Json();
  receipt.within_copy = within_copy_;
  sealed_lsn_ = receipt.end.lsn;
  sealed_at_ = Clock::now();
}

void Feed::KeepAlive() {
  if (!stream_) return;
  stream_->SendStatusIfDue();
  if (!sql_.copying() && Clock::now() >= gauges_due_) ReadGauges();
}

void Feed::ReadGauges() {
  gauges_due_ = Clock::now() + kLookInterval;
  const std::optional<SlotStatus> status = SlotStatus::Read(sql_, slot_);
  if (!status || status->lost) return;
  const auto behind = [&](Lsn lsn) {
    return static_cast<double>(status->wal_end - std::min(lsn, status->wal_end));
  };
  monitor_.Set(Gauge::kLagBytes, behind(status->confirmed));
  monitor_.Set(Gauge::kRetainedWalBytes, behind(status->restart));
}

std::optional<SlotStatus> Feed::FreeSlot() {
  std::optional<SlotStatus> status = SlotStatus::Read(sql_, slot_);
  if (status && !status->suitable) {
    Fail("slot {} belongs to another database, or is not a pgoutput slot. Choose another name",
         Quoted(slot_));
  }
  if (status && status->reader != 0) {
    Fail<Outage>("PostgreSQL: slot {} is in use by process {}", Quoted(slot_), status->reader);
  }
  return status;
}

void Feed::Plan() {
  const std::string fault = FaultOf(FreeSlot(), slot_, cluster_, start_);
  if (!fault.empty()) {
    if (!context_.snapshot.all) {
      Fail(
          "slot {} {}, so changes may be missing. Run with --snapshot, and no table names, to make "
          "the slot again and copy every table",
          Quoted(slot_), fault);
    }
    monitor_.Warn(fmt::format("slot {} {}, so it is made again", Quoted(slot_), fault));
    replaces_slot_ = true;
    start_.cursor = {};
  }
  changes_.ResumeFrom(start_.cursor);
}

void Feed::Start() {
  const std::optional<SlotStatus> status = FreeSlot();
  if (status && replaces_slot_) DropSlot(replication_, slot_);
  if (replaces_slot_ || (!status && start_.cursor.lsn == 0)) {
    if (!context_.trial)
      monitor_.Info(fmt::format(
          "creating slot {}, once the transactions that are writing have ended", Quoted(slot_)));
    const ExportedSnapshot exported =
        CreateSlot(replication_, slot_, context_.trial ? SlotLife::kTemporary : SlotLife::kLasting);
    if (!roster_.ToCopy().empty()) snapshot_.emplace(catalog_, style_, exported, roster_);
    start_.cursor.lsn = exported.point;
  } else if (start_.cursor.lsn == 0) {
    start_.cursor.lsn = status->confirmed;
    monitor_.Info(fmt::format("using the existing slot {} as it is, from {}", Quoted(slot_),
                              LsnText(status->confirmed)));
  }
  changes_.ResumeFrom(start_.cursor);
  confirmed_ = start_.cursor.lsn;
  stream_.emplace(replication_, slot_, settings_.publication, start_.cursor.lsn, confirmed_);
  review_due_ = Clock::now() + kLookInterval;
}

void Feed::Review() {
  const Clock::time_point start = Clock::now();
  catalog_.RefuseToBeSynchronous();
  if (roster_.Review(catalog_.Published())) changes_.ExamineAgain();
  may_need_snapshot_ = true;
  // A publication of very many tables is listed less often.
  const Clock::time_point end = Clock::now();
  review_due_ = end + std::clamp<Clock::duration>(200 * (end - start), kLookInterval, 30s);
}

void Feed::OpenSnapshotIfNeeded() {
  if (snapshot_ || !std::exchange(may_need_snapshot_, false)) return;
  if (roster_.ToCopy().empty()) return;
  monitor_.Info("opening a snapshot, once the transactions that are writing have ended");
  Connection exporter(settings_.dsn, Connection::Mode::kReplication, waiter_);
  snapshot_.emplace(catalog_, style_,
                    CreateSlot(exporter, TemporarySlotName(), SlotLife::kTemporary), roster_);
}

bool Feed::ReachedGoal() const {
  if (snapshot_) return changes_.cursor().Reaches(snapshot_->point());
  return context_.stop_at_end && changes_.cursor().Reaches(cluster_.wal_end);
}

Feed::Next Feed::OpenTable() {
  table_ = &snapshot_->OpenTable();
  phase_ = Phase::kCopying;
  monitor_.Info(fmt::format("copying table {}", Quoted(table_->name.Qualified())));
  roster_.SetKey(table_->oid, table_->KeyNames());
  changes_.SetName(table_->oid, table_->name);
  const Roster::Entry& entry = *roster_.Find(table_->oid);
  truncate_due_ = entry.replaces && truncated_.insert(entry.output).second;
  // A copy that is cut short is removed from the file, and leaves no trace to remember.
  if (context_.guarantee == Guarantee::kCutBack) return Next::kCheckpoint;
  roster_.SetState(table_->oid, State::kStarted);
  return Next::kSaved;
}

// The piece that marks a table as done is empty, so it passes whole or not at all.
Feed::Next Feed::Copy(Piece& piece) {
  within_copy_ = true;
  if (std::exchange(truncate_due_, false)) snapshot_->Truncate(piece);
  if (snapshot_->CopyRows(piece)) return Next::kMore;
  within_copy_ = false;
  roster_.SetState(table_->oid, State::kDone);
  const std::string name = Quoted(table_->name.Qualified());
  monitor_.Info(fmt::format("copied table {}: {} rows", name, snapshot_->CloseTable()));
  phase_ = Phase::kStreaming;
  if (!snapshot_->finished()) return Next::kMore;
  snapshot_.reset();
  truncated_.clear();
  changes_.ExamineAgain();
  // A review while it was open may have asked for more than it held.
  if (!roster_.ToCopy().empty()) Review();
  return Next::kCheckpoint;
}

std::optional<Feed::Next> Feed::Stream(Piece& piece) {
  using Kind = WalStream::Frame::Kind;
  for (int frames = 0; frames < kMostFramesAtOnce && !piece.full() && !ReachedGoal(); ++frames) {
    const WalStream::Frame frame = stream_->Next();
    if (frame.kind == Kind::kMessage) {
      changes_.Read(frame.message, frame.lsn, piece);
    } else if (frame.kind == Kind::kKeepalive) {
      changes_.ReadKeepalive(frame.lsn);
      // A shutdown waits until all that the server has sent is confirmed.
      if (frame.urgent && changes_.cursor().lsn > sealed_lsn_) return Next::kCheckpoint;
    } else if (!piece.empty() && Clock::now() < sealed_at_ + kGatherTime) {
      std::this_thread::sleep_for(kGatherPause);
    } else {
      return Conclude(piece, /*drained=*/true);
    }
  }
  return Conclude(piece, /*drained=*/false);
}

std::optional<Feed::Next> Feed::Conclude(const Piece& piece, bool drained) {
  if (!piece.empty()) {
    monitor_.Set(
        Gauge::kLagSeconds,
        static_cast<double>(std::max<int64_t>(NowMillis() - changes_.committed_ms(), 0)) / 1000);
    return piece.full() ? Next::kMore : Next::kPause;
  }
  if (changes_.cursor().lsn > sealed_lsn_ && Clock::now() >= sealed_at_ + kIdleAdvanceInterval)
    return Next::kPause;
  if (drained && !replication_.AwaitInput() && !changes_.cursor().in_transaction())
    monitor_.Set(Gauge::kLagSeconds, 0);
  return std::nullopt;
}

}  // namespace tailrace::postgres
