#include "daemon/notifier.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/describe/enum_to_string.hpp>
#include <fmt/format.h>
#include <systemd/sd-daemon.h>

namespace zabd {
namespace {

/// False if nobody listens.
bool notify_systemd(const std::string& assignments) {
  return sd_notify(0, assignments.c_str()) != 0;
}

std::string status_line(const member::Status& status) {
  const std::string role = fmt::format("STATUS=member {}: {}", number(status.id),
                                       boost::describe::enum_to_string(status.role, ""));
  if (!status.ready) return fmt::format("{}, waiting for {}", role, status.waiting_for);
  const bool follows = status.leader && *status.leader != status.id;
  return fmt::format("{}{} in epoch {}", role,
                     follows ? fmt::format(" of member {}", number(*status.leader)) : "",
                     number(status.epoch));
}

}  // namespace

Notifier::Notifier(boost::asio::io_context& io, const member::Service& service)
    : service_(service), timer_(io) {
  std::uint64_t limit = 0;
  watched_ = sd_watchdog_enabled(0, &limit) > 0;
  if (watched_) interval_ = std::min(interval_, std::chrono::microseconds(limit / 4));
}

void Notifier::started() {
  status_ = status_line(service_.status());
  if (notify_systemd("READY=1\n" + status_)) tick();
}

void Notifier::reloading() const {
  if (stopping_) return;
  const auto now = std::chrono::floor<std::chrono::microseconds>(std::chrono::steady_clock::now());
  notify_systemd(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now.time_since_epoch().count()));
}

void Notifier::reloaded() const {
  if (!stopping_) notify_systemd("READY=1");
}

void Notifier::stopping() {
  stopping_ = true;
  notify_systemd("STOPPING=1\nSTATUS=stopping");
}

void Notifier::tick() {
  if (watched_) notify_systemd("WATCHDOG=1");
  if (std::string status = status_line(service_.status()); status != status_) {
    status_ = std::move(status);
    notify_systemd(status_);
  }
  timer_.expires_after(interval_);
  timer_.async_wait([this](const boost::system::error_code& cancelled) {
    if (!cancelled && !stopping_) tick();
  });
}

}  // namespace zabd
