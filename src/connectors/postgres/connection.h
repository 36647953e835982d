#pragma once

#include <libpq-fe.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/postgres/lsn.h"
#include "connectors/postgres/waiter.h"
#include "model/schema.h"
#include "table/sql_name.h"

namespace tailrace::postgres {

template <auto kFree>
struct Freer {
  void operator()(auto* handle) const { kFree(handle); }
};

class Result {
 public:
  explicit Result(PGresult* result) : result_(result) {}

  [[nodiscard]] int rows() const { return PQntuples(result_.get()); }
  [[nodiscard]] uint64_t changed() const {
    return LeadingNumber<uint64_t>(PQcmdTuples(result_.get()));
  }
  [[nodiscard]] bool IsNull(int row, int column) const {
    return PQgetisnull(result_.get(), row, column) != 0;
  }
  // Empty for NULL.
  [[nodiscard]] std::string_view View(int row, int column) const {
    return {PQgetvalue(result_.get(), row, column),
            static_cast<size_t>(PQgetlength(result_.get(), row, column))};
  }
  [[nodiscard]] std::string Text(int row, int column) const {
    return std::string(View(row, column));
  }
  [[nodiscard]] bool Flag(int row, int column) const { return View(row, column) == "t"; }
  template <typename T>
  [[nodiscard]] T Number(int row, int column) const {
    return LeadingNumber<T>(View(row, column));
  }

  [[nodiscard]] const PGresult* get() const { return result_.get(); }

 private:
  std::unique_ptr<PGresult, Freer<PQclear>> result_;
};

// A statement's failure that will not pass.
class Refused : public Error {
 public:
  Refused(const std::string& text, std::string_view code) : Error(text), code_(code) {}

  [[nodiscard]] std::string_view code() const { return code_; }

 private:
  std::string code_;  // The SQLSTATE.
};

// A session whose values have the same text on every server. A failure that may pass is thrown as
// an Outage. Each `action` completes "cannot …" in a message.
class Connection {
 public:
  enum class Mode : uint8_t {
    kSql,
    kLoad,  // It sends much, so it also waits for the server to take it.
    kReplication,
  };

  Connection(const std::string& dsn, Mode mode, const Waiter& waiter);

  // Returns early if the statement starts a copy.
  Result Query(std::string_view action, const std::string& sql,
               const std::vector<std::string>& parameters = {});
  // Runs a COPY FROM STDIN with the pieces that `next` gives, up to an empty one.
  void CopyIn(std::string_view action, const std::string& sql,
              const std::function<std::string_view()>& next);
  // Asks the server to give up the running statement.
  void Cancel() const;

  // The next message of a copy, which lasts until the next call. Empty if none has arrived yet, or
  // if the copy is over.
  [[nodiscard]] std::span<char> Receive();
  void Send(std::string_view message);
  // Ends a copy from this side, and waits a little until the server has read all that was sent.
  void EndCopy() noexcept;
  bool AwaitInput() const { return waiter_.Wait(PQsocket(get())); }

  [[nodiscard]] bool copying() const { return !copy_action_.empty(); }
  [[nodiscard]] bool in_transaction() const { return PQtransactionStatus(get()) != PQTRANS_IDLE; }
  [[nodiscard]] int version() const { return PQserverVersion(get()) / 10'000; }
  [[nodiscard]] const Waiter& waiter() const { return waiter_; }

 private:
  [[nodiscard]] PGconn* get() const { return connection_.get(); }
  void Establish();
  void FixSettings();
  void Push(std::string_view action);
  Result Collect(std::string_view action);
  [[noreturn]] void FailToConnect() const;
  [[noreturn]] void FailLost(std::string_view action) const;

  const Waiter& waiter_;
  Mode mode_;
  std::unique_ptr<PGconn, Freer<PQfinish>> connection_;
  std::unique_ptr<char, Freer<PQfreemem>> message_;
  std::string copy_action_;
};

// Whether libpq can read it in a way that cannot put a part of the password into a message.
[[nodiscard]] bool IsWellFormedDsn(const std::string& dsn);
inline constexpr std::string_view kDsnForms =
    "expected `host=… dbname=… user=…`, or a postgresql:// URI whose password is percent-encoded";

using table::SqlName;
[[nodiscard]] std::string SqlText(std::string_view text);

}  // namespace tailrace::postgres
