#pragma once

#include <chrono>
#include <string>

#include <boost/asio/steady_timer.hpp>

#include "daemon/member/service.hpp"

namespace zabd {

/// Tells systemd how the member is, if systemd asks. It lives on the state's thread, so the
/// watchdog starves exactly when that thread is stuck.
class Notifier {
 public:
  Notifier(boost::asio::io_context& io, const member::Service& service);

  /// Says that the member has recovered and listens, and from then on keeps systemd up to date.
  void started();
  void reloading() const;
  void reloaded() const;
  void stopping();

 private:
  void tick();

  const member::Service& service_;
  boost::asio::steady_timer timer_;
  std::chrono::microseconds interval_ = std::chrono::milliseconds(500);
  bool watched_ = false;
  bool stopping_ = false;
  std::string status_;
};

}  // namespace zabd
