#pragma once

#include <sysexits.h>

namespace zabd::exit_code {

// Apart, so that a supervisor can tell what a restart will not cure.
inline constexpr int bad_configuration = EX_CONFIG;
inline constexpr int storage_failure = EX_IOERR;
inline constexpr int cannot_listen = EX_TEMPFAIL;
inline constexpr int internal_error = EX_SOFTWARE;

}  // namespace zabd::exit_code
