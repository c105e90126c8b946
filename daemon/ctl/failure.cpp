#include "daemon/ctl/failure.hpp"

#include <array>
#include <cerrno>
#include <system_error>

namespace zabd::ctl {

ExitCode Failure::exit_code() const {
  using enum ExitCode;
  static constexpr auto exit_codes = std::to_array<std::pair<std::string_view, ExitCode>>({
      {"bad_input", bad_input},       {"bad_request", bad_input},
      {"bad_path", bad_input},        {"invalid_acl", bad_input},
      {"too_large", bad_input},       {"no_node", not_found},
      {"no_session", not_found},      {"no_holder", not_found},
      {"no_instance", not_found},     {"no_member", not_found},
      {"node_exists", conflict},      {"not_empty", conflict},
      {"bad_version", conflict},      {"ephemeral_parent", conflict},
      {"lock_held", conflict},        {"fenced", conflict},
      {"unsafe_change", conflict},    {"unauthenticated", refused},
      {"no_auth", refused},           {"forbidden_origin", refused},
      {"tls_mismatch", refused},      {"no_space", refused},
      {"unavailable", unavailable},   {"outcome_unknown", outcome_unknown},
      {"history_gone", history_gone}, {"lock_lost", lock_lost},
  });
  for (const auto& [code, exit_code] : exit_codes) {
    if (code == code_) return exit_code;
  }
  return failed;
}

Failure system_failure(std::string_view action) {
  return {"failed", fmt::format("cannot {}: {}", action, std::generic_category().message(errno))};
}

}  // namespace zabd::ctl
