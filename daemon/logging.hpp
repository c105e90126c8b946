#pragma once

#include <string_view>

#include "daemon/config/config.hpp"

namespace zabd {

/// Sends the log to standard error, as text until configure_log says otherwise. Whatever a message
/// holds, it is one line.
void open_log();
/// Takes the level and the format. Other threads may be logging.
void configure_log(const config::Config& config);
/// Says why the program cannot run: as any command would, unless a program reads the log.
void log_failure(std::string_view cause);

}  // namespace zabd
