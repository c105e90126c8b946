#pragma once

#include <memory>
#include <vector>

#include "snapshot/storage.hpp"

namespace zabd::snapshot {

/// The readers of a database that may have to close before they are done.
class Loans {
 public:
  Loans() = default;
  Loans(const Loans&) = delete;
  Loans& operator=(const Loans&) = delete;
  ~Loans() { recall(); }

  /// What it returns may be used on another thread, and may outlive this object.
  [[nodiscard]] std::unique_ptr<SnapshotReader> lend(std::unique_ptr<SnapshotReader> reader);
  /// Closes every reader, once its current call is over. Its next one throws SnapshotReplaced.
  void recall();

 private:
  struct Loan;
  class Borrowed;
  std::vector<std::shared_ptr<Loan>> loans_;
};

}  // namespace zabd::snapshot
