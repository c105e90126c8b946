#include "daemon/ctl/process/health_check.hpp"

#include <csignal>
#include <stdexcept>
#include <thread>

#include <boost/url/parse.hpp>
#include <fcntl.h>
#include <sys/wait.h>

#include "daemon/ctl/client/connection.hpp"
#include "daemon/ctl/clock.hpp"
#include "daemon/ctl/failure.hpp"
#include "daemon/ctl/output.hpp"
#include "daemon/ctl/process/process_group.hpp"

namespace zabd::ctl {
namespace {

std::string too_slow(Duration limit) {
  return fmt::format("no result within {}", duration_text(limit));
}

bool begins_as_url(std::string_view text) {
  const std::size_t after_scheme =
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
  return after_scheme != std::string_view::npos && text.substr(after_scheme).starts_with("://");
}

std::optional<std::string> server_fault(const config::Address& server, const TlsClient* tls,
                                        const std::string& target, Duration limit,
                                        const std::stop_token& stop) {
  try {
    const Moment deadline = BootClock::now() + limit;
    Connection connection(server, tls, deadline, stop);
    if (target.empty()) return std::nullopt;
    connection.send("GET", target, {{"Connection", "close"}});
    const std::optional<ReplyHead> head = connection.await_head(deadline);
    if (!head) return too_slow(limit);
    if (head->status >= 400) return fmt::format("HTTP status {}", head->status);
    return std::nullopt;
  } catch (const ServerDown& error) {
    return error.what();
  }
}

std::optional<std::string> command_fault(const std::string& command, Duration limit,
                                         const std::stop_token& stop) {
  constexpr Duration between_looks{10};
  const Moment deadline = BootClock::now() + limit;
  const ProcessGroup check({"/bin/sh", "-c", command}, [] {
    const Descriptor nothing(open("/dev/null", O_RDWR));
    dup2(nothing.get(), STDIN_FILENO);
    dup2(nothing.get(), STDOUT_FILENO);
  });
  int status = 0;
  while (waitpid(check.id(), &status, WNOHANG) == 0) {
    if (stop.stop_requested() || BootClock::now() >= deadline) {
      check.signal(SIGKILL);
      waitpid(check.id(), nullptr, 0);
      if (stop.stop_requested()) throw Cancelled{};
      return too_slow(limit);
    }
    std::this_thread::sleep_for(between_looks);
  }
  if (exit_code_of(status) != 0) return fmt::format("exit code {}", exit_code_of(status));
  return std::nullopt;
}

}  // namespace

HealthCheck::HealthCheck(const std::string& description, const std::filesystem::path& ca_file) {
  if (description.empty()) throw bad_input("the check is empty");
  if (!begins_as_url(description)) {
    command_ = description;
    return;
  }
  const auto url = boost::urls::parse_uri(description);
  if (!url) throw bad_input("the check '{}' is not a valid URL", description);
  const bool https = url->scheme_id() == boost::urls::scheme::https;
  const bool http = https || url->scheme_id() == boost::urls::scheme::http;
  if ((!http && url->scheme() != "tcp") || url->has_userinfo()) {
    throw bad_input(
        "a check's URL is http://, https:// or tcp://, with no user; for more, use a command: "
        "--check 'curl -fsS URL'");
  }
  const char* usual_port = https ? ":443" : ":80";
  try {
    server_ = config::Address::parse(std::string(url->encoded_host_and_port())
                                         .append(http && !url->has_port() ? usual_port : ""));
  } catch (const std::invalid_argument& error) {
    throw bad_input("bad check '{}': {}", description, error.what());
  }
  if (https) tls_.emplace(ClientTlsFiles{.ca = ca_file}, SystemTrust::always);
  if (http) target_ = std::string(url->encoded_target());
  if (http && !target_.starts_with('/')) target_.insert(target_.begin(), '/');
}

std::optional<std::string> HealthCheck::fault(Duration limit, const std::stop_token& stop) const {
  return server_ ? server_fault(*server_, tls_ ? &*tls_ : nullptr, target_, limit, stop)
                 : command_fault(command_, limit, stop);
}

}  // namespace zabd::ctl
