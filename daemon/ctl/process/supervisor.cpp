#include "daemon/ctl/process/supervisor.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include <poll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/codec.hpp"
#include "daemon/ctl/failure.hpp"

namespace zabd::ctl {
namespace {

Descriptor take_over_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH}) {
    // What nohup or a shell's & has turned off stays off.
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, number);
  }
  Descriptor source(signalfd(-1, &signals, SFD_CLOEXEC));
  if (source.get() < 0) throw system_failure("receive signals");
  // These would stop the keep-alives while the command runs on.
  for (const int number : {SIGPIPE, SIGTSTP, SIGTTIN, SIGTTOU}) sigaddset(&signals, number);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  // If it was inherited as ignored, children would leave no exit status.
  std::signal(SIGCHLD, SIG_DFL);
  return source;
}

std::shared_ptr<std::atomic<Moment>> moment_shared_with_children() {
  using Cell = std::atomic<Moment>;
  static_assert(Cell::is_always_lock_free);
  void* page =
      mmap(nullptr, sizeof(Cell), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw system_failure("share memory");
  return {new (page) Cell(Moment::max()), [](Cell* cell) { munmap(cell, sizeof(Cell)); }};
}

}  // namespace

Supervisor::Supervisor(const std::vector<std::string>& command, Duration grace)
    : signals_(take_over_signals()), enforced_lease_(moment_shared_with_children()) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw system_failure("make a socket pair");
  }
  channel_ = Descriptor(ends[0]);
  Descriptor far_end(ends[1]);
  guard_ = fork();
  if (guard_ < 0) throw system_failure("start a process");
  if (guard_ > 0) return;
  channel_ = Descriptor();
  guard::serve(std::move(far_end), command, grace, *enforced_lease_);
}

void Supervisor::start(std::vector<std::string> variables) {
  send_order(guard::Start{std::move(variables)});
}

void Supervisor::extend_lease(Moment until) {
  send_order(guard::Lease{until});
}

std::jthread Supervisor::beside(std::function<void(const std::stop_token&)> work) {
  return std::jthread([this, work = std::move(work)](const std::stop_token& token) {
    try {
      work(token);
    } catch (const Cancelled&) {
      return;
    } catch (const std::exception&) {
      stop(std::current_exception());
    }
  });
}

std::optional<int> Supervisor::wait() {
  forward_signals_until_the_end();
  waitpid(guard_, nullptr, 0);
  std::array<char, 16> message{};
  ssize_t size = 0;
  // Orders that the guard left unread show as one error, ahead of its message.
  do {
    size = recv(channel_.get(), message.data(), message.size(), 0);
  } while (size < 0 && errno == ECONNRESET);
  if (size <= 0 && BootClock::now() >= enforced_lease_->load()) return std::nullopt;
  if (size <= 0) throw Failure("failed", "the guard process died, and the command with it");

  const auto ending =
      codec::decode<guard::Ending>({message.data(), static_cast<std::size_t>(size)});
  if (ending.cause == guard::Ending::Cause::finished) return ending.exit_code;
  if (ending.cause == guard::Ending::Cause::lapsed) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  std::rethrow_exception(reason_);
}

void Supervisor::forward_signals_until_the_end() {
  std::array<pollfd, 2> sources{{{channel_.get(), POLLIN}, {signals_.get(), POLLIN}}};
  while (sources[0].revents == 0) {
    poll(sources.data(), sources.size(), -1);
    signalfd_siginfo signal{};
    if (sources[1].revents != 0 && read(signals_.get(), &signal, sizeof signal) > 0) {
      send_order(guard::Forward{static_cast<int>(signal.ssi_signo)});
    }
  }
}

void Supervisor::stop(const std::exception_ptr& reason) {
  const std::scoped_lock lock(mutex_);
  if (!reason_) reason_ = reason;
  send_order(guard::Stop{});
}

/// It can fail only if the guard has ended, which wait() reports.
void Supervisor::send_order(const guard::Order& order) {
  const std::string message = codec::encode(order);
  send(channel_.get(), message.data(), message.size(), MSG_NOSIGNAL);
}

}  // namespace zabd::ctl
