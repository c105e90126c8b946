#include "daemon/ctl/process/guard.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <optional>
#include <utility>

#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include "common/codec.hpp"
#include "daemon/ctl/failure.hpp"
#include "daemon/ctl/output.hpp"
#include "daemon/ctl/process/process_group.hpp"
#include "daemon/ctl/process/terminal.hpp"

namespace zabd::ctl::guard {
namespace {

/// For what gives no notice: a grandchild's death, or a job's return to the foreground.
constexpr Duration polling_interval{25};

Descriptor child_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  return Descriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

/// Zero would turn a timer off, and less is refused.
itimerspec alarm_at(Duration time) {
  const auto milliseconds = std::max<long>(time.count(), 1);
  return {.it_value = {milliseconds / 1'000, milliseconds % 1'000 * 1'000'000}};
}

/// Kills this process, and so the command's group, even if someone has paused it too.
class Fuse {
 public:
  Fuse() {
    sigevent event{.sigev_signo = SIGKILL, .sigev_notify = SIGEV_SIGNAL};
    // Not the boot clock: after a suspension the guard should get to do its more thorough job.
    if (timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0) throw system_failure("set a timer");
  }

  void blow_at(Moment moment) { set(alarm_at(moment - BootClock::now())); }
  void put_out() { set({}); }

 private:
  void set(const itimerspec& alarm) { timer_settime(timer_, 0, &alarm, nullptr); }

  timer_t timer_{};
};

class Guard {
 public:
  Guard(int channel, std::vector<std::string> command, Duration grace,
        std::atomic<Moment>& enforced)
      : channel_(channel), command_(std::move(command)), grace_(grace), enforced_(enforced) {
    if (child_signals_.get() < 0 || timer_.get() < 0) throw system_failure("guard the command");
    setpgid(0, 0);
  }

  Ending run() {
    while (!ending_) {
      sleep_until(next_duty());
      take_orders();
      if (group_) tend();
    }
    if (group_) clear_out();
    return *ending_;
  }

 private:
  [[nodiscard]] Moment time_to_terminate() const {
    return lease_.value_or(Moment(forever)) - grace_;
  }

  [[nodiscard]] Moment next_duty() const {
    if (!group_) return Moment(forever);
    if (!wants_terminal_) return time_to_terminate();
    return std::min(time_to_terminate(), BootClock::now() + polling_interval);
  }

  /// Or until there is news. poll's own timeout would stand still while the machine is suspended.
  void sleep_until(Moment moment) {
    const itimerspec alarm = alarm_at(moment.time_since_epoch());
    timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &alarm, nullptr);
    std::array<pollfd, 3> sources{{{ending_ ? -1 : channel_, POLLIN},
                                   {child_signals_.get(), POLLIN},
                                   {timer_.get(), POLLIN}}};
    poll(sources.data(), sources.size(), -1);
    signalfd_siginfo ignored{};
    std::ignore = read(child_signals_.get(), &ignored, sizeof ignored);
  }

  void take_orders() {
    while (!ending_) {
      const ssize_t size = recv(channel_, nullptr, 0, MSG_DONTWAIT | MSG_PEEK | MSG_TRUNC);
      if (size < 0 && errno == EAGAIN) return;
      if (size <= 0) return obey(Stop{});
      std::string message(size, '\0');
      recv(channel_, message.data(), message.size(), 0);
      std::visit([this](const auto& order) { obey(order); }, codec::decode<Order>(message));
    }
  }

  void obey(const Start& start) {
    if (BootClock::now() >= time_to_terminate()) return end({Ending::Cause::lapsed});
    for (const std::string& variable : start.variables) {
      const std::size_t equals = variable.find('=');
      setenv(variable.substr(0, equals).c_str(), variable.substr(equals + 1).c_str(), 1);
    }
    // First, since this process may be paused as soon as the command runs.
    light_fuse();
    group_.emplace(command_, [this] {
      if (Terminal::is_all_ours()) terminal_.lend_to(getpid());
    });
  }

  void obey(const Lease& lease) { lease_ = std::max(lease_.value_or(lease.until), lease.until); }

  void obey(const Forward& order) {
    if (group_) group_->signal(order.signal);
    if (order.signal == SIGWINCH) return;
    // A stopped process would not act on it.
    if (group_) return group_->signal(SIGCONT);
    end({Ending::Cause::finished, exit_code_for_signal(order.signal)});
  }

  void obey(const Stop& /*order*/) { end({Ending::Cause::stopped}); }

  void end(Ending ending) {
    if (!ending_) ending_ = ending;
  }

  void light_fuse() {
    if (!lease_ || ending_) return;
    fuse_.blow_at(*lease_ + grace_ / 4);
    enforced_ = *lease_;
  }

  void tend() {
    if (BootClock::now() >= time_to_terminate()) end({Ending::Cause::lapsed});
    light_fuse();
    reap();
    if (wants_terminal_ && terminal_.lend_to(group_->id())) {
      wants_terminal_ = false;
      group_->signal(SIGCONT);
    }
  }

  /// Returns whether any child is left.
  bool reap() {
    int status = 0;
    pid_t child = 0;
    while ((child = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0) {
      if (child != group_->id()) continue;
      if (!WIFSTOPPED(status)) {
        end({Ending::Cause::finished, exit_code_of(status)});
      } else if (WSTOPSIG(status) == SIGTSTP) {
        // Ctrl-Z would leave the terminal with a stopped group that the user's shell knows not of.
        group_->signal(SIGCONT);
      } else if (WSTOPSIG(status) != SIGSTOP) {
        wants_terminal_ = true;
      }
    }
    return child == 0;
  }

  void clear_out() {
    const Moment time_to_kill = std::min(BootClock::now(), time_to_terminate()) + grace_;
    if (reap() && BootClock::now() < time_to_kill) {
      signal_all(SIGTERM);
      signal_all(SIGCONT);
    }
    while (BootClock::now() < time_to_kill && reap() && signal_all(0)) {
      sleep_until(std::min(BootClock::now() + polling_interval, time_to_kill));
    }
    group_->signal(SIGKILL);
    fuse_.put_out();
    while (reap() && signal_all(SIGKILL)) sleep_until(BootClock::now() + polling_interval);
    terminal_.take_back_from(group_->id());
  }

  /// Also reaches those that made a group of their own, as timeout(1) does. Returns whether any
  /// process is left.
  bool signal_all(int number) {
    group_->signal(number);
    const std::vector<Descendant> left = descendants();
    for (const Descendant& process : left) {
      if (process.group != group_->id()) kill(process.id, number);
    }
    return !left.empty();
  }

  int channel_;
  std::vector<std::string> command_;
  Duration grace_;
  std::atomic<Moment>& enforced_;
  Descriptor child_signals_ = child_signals();
  Descriptor timer_{timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC)};
  Fuse fuse_;
  Terminal terminal_;
  bool wants_terminal_ = false;
  std::optional<Moment> lease_;
  std::optional<ProcessGroup> group_;
  std::optional<Ending> ending_;
};

}  // namespace

void serve(Descriptor channel, const std::vector<std::string>& command, Duration grace,
           std::atomic<Moment>& enforced) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  // Not "zabctl", which someone may kill by name.
  prctl(PR_SET_NAME, "zab-guard");
  // Orphans then stay its descendants.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  try {
    const std::string ending = codec::encode(Guard(channel.get(), command, grace, enforced).run());
    send(channel.get(), ending.data(), ending.size(), MSG_NOSIGNAL);
  } catch (const std::exception& error) {
    notify(error.what());
  }
  _exit(0);
}

}  // namespace zabd::ctl::guard
