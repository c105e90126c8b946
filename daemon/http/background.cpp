#include "daemon/http/background.hpp"

#include <memory>
#include <utility>

namespace zabd::http {
namespace {

/// It looks again and again, so that the other thread needs to know nothing of the event loop.
class WorkWaiter : public std::enable_shared_from_this<WorkWaiter> {
 public:
  WorkWaiter(Call& call, std::function<bool()> under_way, Call::Step answer)
      : call_(call.shared_from_this()),
        under_way_(std::move(under_way)),
        answer_(std::move(answer)) {}

  void look() {
    if (!under_way_() || std::chrono::steady_clock::now() >= deadline_) return stop_waiting();
    next_look_ = call_->backend.scheduler.after(interval, if_alive(*this, &WorkWaiter::look));
  }

  void stop_waiting() {
    next_look_.reset();
    if (answer_) call_->answer_when_writable(std::exchange(answer_, nullptr));
  }

 private:
  static constexpr Duration interval{2};
  static constexpr Duration patience{1000};

  std::shared_ptr<Call> call_;
  std::function<bool()> under_way_;
  Call::Step answer_;
  Instant deadline_ = std::chrono::steady_clock::now() + patience;
  Alarm next_look_;
};

}  // namespace

void answer_after_work(Call& call, std::function<bool()> under_way, Call::Step answer) {
  const auto waiter = std::make_shared<WorkWaiter>(call, std::move(under_way), std::move(answer));
  waiter->look();
  call.exchange().on_interruption([waiter](Interruption) { waiter->stop_waiting(); });
}

}  // namespace zabd::http
