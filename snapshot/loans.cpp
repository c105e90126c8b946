#include "snapshot/loans.hpp"

#include <mutex>
#include <utility>

namespace zabd::snapshot {

struct Loans::Loan {
  void close() {
    const std::scoped_lock lock(mutex);
    reader.reset();
  }

  std::mutex mutex;
  std::unique_ptr<SnapshotReader> reader;
};

class Loans::Borrowed final : public SnapshotReader {
 public:
  explicit Borrowed(std::shared_ptr<Loan> loan)
      : zxid_(loan->reader->zxid()), loan_(std::move(loan)) {}
  ~Borrowed() override { loan_->close(); }

  [[nodiscard]] Zxid zxid() const override { return zxid_; }

  [[nodiscard]] Chunk next(std::size_t bytes) override {
    const std::scoped_lock lock(loan_->mutex);
    if (!loan_->reader) throw SnapshotReplaced();
    return loan_->reader->next(bytes);
  }

 private:
  Zxid zxid_;
  std::shared_ptr<Loan> loan_;
};

std::unique_ptr<SnapshotReader> Loans::lend(std::unique_ptr<SnapshotReader> reader) {
  std::erase_if(loans_, [](const auto& loan) { return loan.use_count() == 1; });
  loans_.push_back(std::make_shared<Loan>());
  loans_.back()->reader = std::move(reader);
  return std::make_unique<Borrowed>(loans_.back());
}

void Loans::recall() {
  for (const auto& loan : std::exchange(loans_, {})) loan->close();
}

}  // namespace zabd::snapshot
