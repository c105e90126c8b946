#pragma once

#include <memory>
#include <string_view>

namespace zabd::net {
class LogThrottle;
}

namespace zabd::security {

/// Tells the operator whom a front end has turned away, and why, without flooding the log.
class RefusalLog {
 public:
  /// `clients` is the front end's name, and must outlive this.
  explicit RefusalLog(std::string_view clients);
  ~RefusalLog();

  void note(std::string_view host, std::string_view reason);

 private:
  std::string_view clients_;
  std::unique_ptr<net::LogThrottle> log_;
};

}  // namespace zabd::security
