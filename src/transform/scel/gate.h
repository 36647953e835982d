#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "transform/evaluator.h"

namespace tailrace::scel {

// Which rows one of ScEL's steps acts on, and what becomes of those on which it fails.
class Gate {
 public:
  enum class OnFailure : uint8_t { kStop, kIgnore, kRecord };

  struct Settings {
    std::string_view step;  // Its kind.
    const expr::Expression* condition = nullptr;
    bool invert = false;
    OnFailure on_failure = OnFailure::kStop;
    // In a failure chain, `use.error` has a value for the rows that may pass.
    Evaluator::Use use;
  };

  Gate(Binder& binder, const Settings& settings);

  // Whether every row passes, and none comes out without a result.
  [[nodiscard]] bool is_open() const { return !chain_ && !condition_ && !survives_; }
  [[nodiscard]] const Evaluator* condition() const { return condition_.get(); }
  // All that it reads.
  [[nodiscard]] const std::vector<RoutingColumn>& columns() const { return columns_; }
  // Adds that to the definition of something that depends on it.
  void AddTo(Binder::Definition& definition) const;
  // With kRecord, the cell that holds each row's `$error`. It is absent where there is none.
  [[nodiscard]] uint32_t error_cell() const { return error_cell_.value(); }

  // Whether each selected row passes. One on which the condition fails does not.
  [[nodiscard]] std::span<expr::Verdict> Test(Batch& batch, Workspace& workspace) const;
  // For a row whose verdict is unknown.
  [[nodiscard]] Cell Unknown(const Batch& batch, uint32_t row) const;
  // Notes that it cannot be known whether the step fails on a row.
  void Doubt(const Cell& unknown, const Batch& batch, uint32_t row) const;

  void Fail(Batch& batch, uint32_t row, Workspace& workspace, std::string_view cause) const;
  [[nodiscard]] Evaluator::OnError Failing(Batch& batch, Workspace& workspace) const {
    return [&](uint32_t row, std::string_view cause) { Fail(batch, row, workspace, cause); };
  }

 private:
  // Whether each selected row comes to the step. In a failure chain, only those that failed do.
  [[nodiscard]] std::span<expr::Verdict> Arrivals(const Batch& batch, Arena& arena) const;

  std::string label_;
  std::string_view step_;
  bool invert_;
  bool survives_;
  bool chain_ = false;  // The first of the columns is its `$error`.
  std::unique_ptr<const Evaluator> condition_;
  std::vector<RoutingColumn> columns_;
  Formula formula_;
  std::string rule_;
  std::optional<uint32_t> error_cell_;
};

// The selected rows whose verdict is true.
[[nodiscard]] std::span<const uint32_t> RowsThatPass(std::span<const expr::Verdict> verdicts,
                                                     const Batch& batch, Arena& arena);

// Makes `into` depend on what `other` does too.
void Include(const Formula& other, Formula& into);

}  // namespace tailrace::scel
