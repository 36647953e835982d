#include "connectors/postgres/wal_stream.h"

#include <algorithm>

#include "base/names.h"
#include "connectors/postgres/pgoutput.h"

namespace tailrace::postgres {
namespace {

constexpr std::chrono::milliseconds kStatusInterval{400};

}  // namespace

WalStream::WalStream(Connection& replication, const std::string& slot,
                     const std::string& publication, Lsn start, const std::atomic<Lsn>& confirmed)
    : connection_(replication), confirmed_(confirmed) {
  // Later versions of the protocol send work that is not committed, which would need spooling.
  connection_.Query(
      "read slot " + Quoted(slot),
      fmt::format("START_REPLICATION SLOT {} LOGICAL {} (proto_version '1', publication_names {})",
                  SqlName(slot), LsnText(start), SqlText(SqlName(publication))));
}

WalStream::~WalStream() {
  if (!connection_.copying()) return;
  try {
    SendStatus();
  } catch (const std::exception&) {
    return;  // The next run starts from its saved position all the same.
  }
  connection_.EndCopy();
}

WalStream::Frame WalStream::Next() {
  const std::span<char> bytes = connection_.Receive();
  if (bytes.empty()) {
    if (!connection_.copying()) Fail<Outage>("PostgreSQL ended the stream");
    return {};
  }
  MessageReader reader({bytes.data(), bytes.size()});
  const char kind = reader.Byte();
  const auto lsn = reader.Integer<Lsn>();
  if (kind == 'w') {
    reader.Bytes(sizeof(Lsn) + sizeof(int64_t));
    return {Frame::Kind::kMessage, lsn, reader.rest()};
  }
  if (kind != 'k') MessageReader::Malformed();
  reader.Time();
  received_ = std::max(received_, lsn);
  const bool urgent = reader.Byte() != 0;
  if (urgent) SendStatus();
  return {Frame::Kind::kKeepalive, lsn, {}, urgent};
}

void WalStream::SendStatusIfDue() {
  if (!connection_.copying()) return;
  if (confirmed_ != reported_ || Clock::now() - last_status_ >= kStatusInterval) SendStatus();
}

void WalStream::SendStatus() {
  const Lsn confirmed = confirmed_;
  const uint64_t now = (NowMillis() - kMillisUntil2000) * 1000;
  std::string status = "r";
  for (const uint64_t field : {std::max(received_, confirmed), confirmed, confirmed, now}) {
    for (int shift = 56; shift >= 0; shift -= 8) status += static_cast<char>(field >> shift);
  }
  connection_.Send(status + '\0');
  reported_ = confirmed;
  last_status_ = Clock::now();
}

}  // namespace tailrace::postgres
