#include "connectors/postgres/connection.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/names.h"

namespace tailrace::postgres {
namespace {

constexpr std::chrono::seconds kConnectTime{60};
constexpr std::chrono::seconds kEndCopyTime{5};

// Without row_security a query fails where a policy would have hidden rows.
constexpr std::string_view kSettings = R"(
  SELECT pg_catalog.set_config(name, value, false)
  FROM (VALUES ('search_path', 'pg_catalog'), ('TimeZone', 'UTC'), ('DateStyle', 'ISO'),
               ('IntervalStyle', 'iso_8601'), ('bytea_output', 'hex'), ('extra_float_digits', '3'),
               ('lc_monetary', 'C'), ('row_security', 'off'), ('jit', 'off'),
               ('default_transaction_isolation', 'read committed'),
               ('statement_timeout', '0'), ('lock_timeout', '0'), ('transaction_timeout', '0'),
               ('idle_in_transaction_session_timeout', '0'), ('idle_session_timeout', '0'))
       AS wanted (name, value)
  WHERE pg_catalog.current_setting(name, true) IS NOT NULL)";

bool StartsWithAny(std::string_view code, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return code.starts_with(prefix); });
}

bool MayPass(std::string_view code) {
  // A table or column that is not found was changed between a look at the catalog and its use.
  return code.empty() || StartsWithAny(code, {"08", "40", "531", "532", "533", "57", "55006",
                                              "55P03", "42P01", "42703", "3F000"});
}

std::string_view FirstLine(std::string_view text) { return text.substr(0, text.find('\n')); }

[[noreturn]] void Raise(std::string_view action, std::string_view code, std::string_view cause) {
  const std::string text = fmt::format("PostgreSQL: cannot {}: {}", action, cause);
  if (MayPass(code)) throw Outage(text);
  throw Refused(text, code);
}

[[noreturn]] void FailStatement(std::string_view action, const PGresult* result) {
  const auto field = [&](int name) {
    const char* text = PQresultErrorField(result, name);
    return std::string(text == nullptr ? "" : text);
  };
  const std::string code = field(PG_DIAG_SQLSTATE);
  std::string cause = field(PG_DIAG_MESSAGE_PRIMARY);
  if (cause.empty()) cause = FirstLine(PQresultErrorMessage(result));
  if (StartsWithAny(code, {"22", "23", "38", "39", "P0"})) {
    cause = fmt::format("error {}, whose text may hold a value. The server's log has it", code);
    for (const auto& [name, part] : {std::pair(PG_DIAG_COLUMN_NAME, "column"),
                                     std::pair(PG_DIAG_CONSTRAINT_NAME, "constraint")}) {
      if (!field(name).empty())
        cause += fmt::format(". It is about {} {}", part, Quoted(field(name)));
    }
  } else if (code == "53400") {
    cause += ". Raise max_replication_slots: a snapshot needs a second slot for a moment";
  } else if (code == "42704") {
    cause += ". If the slot is older than the publication, drop the slot and run with --snapshot";
  }
  Raise(action, code, cause);
}

}  // namespace

Connection::Connection(const std::string& dsn, Mode mode, const Waiter& waiter)
    : waiter_(waiter), mode_(mode) {
  // The DSN overrides what comes before it.
  const auto options = std::to_array<std::pair<const char*, const char*>>({
      {"fallback_application_name", "tailrace"},
      {"keepalives_idle", "20"},
      {"keepalives_interval", "5"},
      {"tcp_user_timeout", "40000"},
      {"dbname", dsn.c_str()},
      {"client_encoding", "UTF8"},
      {"replication", mode == Mode::kReplication ? "database" : "false"},
  });
  std::array<const char*, options.size() + 1> names{};
  std::array<const char*, options.size() + 1> values{};
  std::ranges::transform(options, names.begin(), [](auto option) { return option.first; });
  std::ranges::transform(options, values.begin(), [](auto option) { return option.second; });
  connection_.reset(PQconnectStartParams(names.data(), values.data(), /*expand_dbname=*/1));
  if (connection_ == nullptr) throw std::bad_alloc();
  PQsetNoticeProcessor(get(), [](void*, const char*) {}, nullptr);
  // Only then does the text of a refused login hold its SQLSTATE.
  PQsetErrorVerbosity(get(), PQERRORS_VERBOSE);
  Establish();
  PQsetErrorVerbosity(get(), PQERRORS_TERSE);
  FixSettings();
  if (mode == Mode::kLoad) PQsetnonblocking(get(), 1);
}

void Connection::Establish() {
  const Clock::time_point deadline = Clock::now() + kConnectTime;
  for (auto step = PGRES_POLLING_WRITING; step != PGRES_POLLING_OK;) {
    if (PQstatus(get()) == CONNECTION_BAD) FailToConnect();
    if (Clock::now() > deadline) Raise("connect", "", "the server does not answer");
    if (waiter_.Wait(PQsocket(get()), step == PGRES_POLLING_READING ? POLLIN : POLLOUT)) {
      step = PQconnectPoll(get());
    }
  }
}

void Connection::FixSettings() {
  Query("set up the session", std::string(kSettings));
  // Such a database holds any bytes, and the server would refuse to go past a value that is not
  // UTF-8. As it is, that is one bad message, which can be skipped.
  const char* encoding = PQparameterStatus(get(), "server_encoding");
  if (encoding != nullptr && std::string_view(encoding) == "SQL_ASCII") {
    Query("set up the session", "SET client_encoding = 'SQL_ASCII'");
  }
}

void Connection::FailToConnect() const {
  static const RE2 kRefusal(R"(:  ([0-9A-Z]{5}): (.*))");
  static const RE2 kMistake(
      "certificate|invalid .*value|does not support SSL|authenticat|channel bind");
  const std::string text = PQerrorMessage(get());
  std::string code;
  std::string cause;
  if (!RE2::PartialMatch(text, kRefusal, &code, &cause)) {
    cause = FirstLine(text);
    if (PQconnectionNeedsPassword(get()) != 0 || RE2::PartialMatch(cause, kMistake)) code = "28000";
  }
  if (code == "42501" && mode_ != Mode::kLoad) {
    cause += ". The role needs CONNECT on the database, and REPLICATION";
  }
  Raise("connect", code, cause);
}

void Connection::FailLost(std::string_view action) const {
  Raise(action, "", FirstLine(PQerrorMessage(get())));
}

Result Connection::Query(std::string_view action, const std::string& sql,
                         const std::vector<std::string>& parameters) {
  std::vector<const char*> values(parameters.size());
  std::ranges::transform(parameters, values.begin(), [](auto& text) { return text.c_str(); });
  const int sent = values.empty()
                       ? PQsendQuery(get(), sql.c_str())
                       : PQsendQueryParams(get(), sql.c_str(), static_cast<int>(values.size()),
                                           nullptr, values.data(), nullptr, nullptr, 0);
  if (sent == 0) FailLost(action);
  Push(action);
  return Collect(action);
}

void Connection::Push(std::string_view action) {
  for (int pending = PQflush(get()); pending != 0; pending = PQflush(get())) {
    if (pending < 0) FailLost(action);
    waiter_.Wait(PQsocket(get()), POLLIN | POLLOUT);
    if (PQconsumeInput(get()) == 0) FailLost(action);
  }
}

void Connection::CopyIn(std::string_view action, const std::string& sql,
                        const std::function<std::string_view()>& next) {
  Query(action, sql);
  for (std::string_view piece = next(); !piece.empty(); piece = next()) {
    if (PQputCopyData(get(), piece.data(), static_cast<int>(piece.size())) != 1) FailLost(action);
    Push(action);
  }
  if (PQputCopyEnd(get(), nullptr) != 1) FailLost(action);
  Push(action);
  Collect(action);
}

Result Connection::Collect(std::string_view action) {
  for (Result last(nullptr);;) {
    bool connected = true;
    while (connected && PQisBusy(get()) != 0) {
      connected = !AwaitInput() || PQconsumeInput(get()) != 0;
    }
    Result next(connected ? PQgetResult(get()) : nullptr);
    if (next.get() == nullptr) {
      if (last.get() != nullptr && PQresultStatus(last.get()) == PGRES_FATAL_ERROR) {
        FailStatement(action, last.get());
      }
      if (!connected) FailLost(action);
      return last;
    }
    const ExecStatusType status = PQresultStatus(next.get());
    if (status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH) {
      copy_action_ = action;
      return next;
    }
    if (status == PGRES_COPY_IN && mode_ == Mode::kLoad) return next;
    if (status == PGRES_COPY_IN) Raise(action, "", "the server ended the stream");
    last = std::move(next);
  }
}

void Connection::Cancel() const {
  const std::unique_ptr<PGcancel, Freer<PQfreeCancel>> cancel(PQgetCancel(get()));
  std::array<char, 256> error{};
  PQcancel(cancel.get(), error.data(), error.size());
}

std::span<char> Connection::Receive() {
  char* bytes = nullptr;
  int size = PQgetCopyData(get(), &bytes, /*async=*/1);
  if (size == 0) {
    if (PQconsumeInput(get()) == 0) FailLost(copy_action_);
    size = PQgetCopyData(get(), &bytes, /*async=*/1);
  }
  message_.reset(bytes);
  if (size >= 0) return {bytes, static_cast<size_t>(size)};
  const std::string action = std::exchange(copy_action_, {});
  if (size != -1) FailLost(action);
  Collect(action);
  return {};
}

void Connection::Send(std::string_view message) {
  if (PQputCopyData(get(), message.data(), static_cast<int>(message.size())) != 1 ||
      PQflush(get()) != 0) {
    FailLost(copy_action_);
  }
}

void Connection::EndCopy() noexcept {
  if (PQputCopyEnd(get(), nullptr) != 1 || PQflush(get()) != 0) return;
  for (const auto deadline = Clock::now() + kEndCopyTime; Clock::now() < deadline;) {
    char* bytes = nullptr;
    const int size = PQgetCopyData(get(), &bytes, /*async=*/1);
    message_.reset(bytes);
    if (size < 0) return;
    if (size > 0) continue;
    pollfd watched{PQsocket(get()), POLLIN, 0};
    ::poll(&watched, 1, Waiter::kTurn.count());
    if (PQconsumeInput(get()) == 0) return;
  }
}

bool IsWellFormedDsn(const std::string& dsn) {
  if (RE2::FullMatch(dsn, R"(\w+)")) return true;  // A database's name.
  const std::unique_ptr<PQconninfoOption, Freer<PQconninfoFree>> options(
      PQconninfoParse(dsn.c_str(), nullptr));
  if (options == nullptr) return false;
  // An "@" or "/" in a URI's password moves the rest of it into the host, port or database.
  const bool is_uri = dsn.starts_with("postgres");
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    const std::string_view name = option->keyword;
    const std::string_view value = option->val == nullptr ? "" : option->val;
    if (name == "port" && value.find_first_not_of("0123456789,") != std::string_view::npos) {
      return false;
    }
    // So does a wrong separator, and the server's errors repeat names.
    if (name != "password" && value.find("password=") != std::string_view::npos) return false;
    if (is_uri && (name == "host" || name == "dbname") &&
        value.find('@', 1) != std::string_view::npos) {
      return false;
    }
  }
  return true;
}

std::string SqlText(std::string_view text) { return table::Enclose(text, '\''); }

}  // namespace tailrace::postgres
