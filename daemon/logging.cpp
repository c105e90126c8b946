#include "daemon/logging.hpp"

#include <array>
#include <cstdlib>
#include <memory>
#include <string>
#include <utility>

#include <boost/json/serialize.hpp>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "daemon/printable.hpp"

namespace zabd {
namespace {

using LogRecord = spdlog::details::log_msg;

config::LogFormat current_log_format = config::LogFormat::text;

/// A flag of spdlog's patterns that a function fills in.
class Field final : public spdlog::custom_flag_formatter {
 public:
  using Render = std::string (*)(const LogRecord&);
  explicit Field(Render render) : render_(render) {}

  void format(const LogRecord& record, const std::tm&, spdlog::memory_buf_t& line) override {
    line.append(render_(record));
  }
  [[nodiscard]] std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<Field>(render_);
  }

 private:
  Render render_;
};

std::string journal_priority(const LogRecord& record) {
  static constexpr std::array by_level{SD_DEBUG, SD_DEBUG, SD_INFO, SD_WARNING, SD_ERR, SD_CRIT};
  return by_level.at(record.level);
}

std::string text_message(const LogRecord& record) {
  return printable({record.payload.data(), record.payload.size()});
}

std::string json_message(const LogRecord& record) {
  const boost::json::string_view text(record.payload.data(), record.payload.size());
  return printable_json(boost::json::serialize(text));
}

/// The variable alone proves nothing: a child with its output redirected inherits it.
bool logs_to_journal() {
  const char* journal = std::getenv("JOURNAL_STREAM");
  struct stat stream{};
  return journal != nullptr && fstat(STDERR_FILENO, &stream) == 0 &&
         journal == fmt::format("{}:{}", stream.st_dev, stream.st_ino);
}

std::string log_pattern(config::LogFormat format) {
  const std::string time = "%Y-%m-%dT%H:%M:%S.%eZ";
  const bool journal = logs_to_journal();
  if (format == config::LogFormat::text) return journal ? "%<%v" : time + " %^%l%$: %v";
  return fmt::format(R"({}{{"time":"{}","level":"%l","message":%v}})", journal ? "%<" : "", time);
}

void set_log_format(config::LogFormat format) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<Field>('<', journal_priority)
      .add_flag<Field>('v', format == config::LogFormat::json ? json_message : text_message)
      .set_pattern(log_pattern(format));
  spdlog::set_formatter(std::move(formatter));
  current_log_format = format;
}

}  // namespace

void open_log() {
  spdlog::set_default_logger(spdlog::stderr_color_mt("zabd"));
  set_log_format(config::LogFormat::text);
}

void configure_log(const config::Config& config) {
  set_log_format(config.log_format);
  spdlog::set_level(spdlog::level::from_str(config.log_level));
}

void log_failure(std::string_view cause) {
  if (logs_to_journal() || current_log_format == config::LogFormat::json) {
    spdlog::critical("{}", cause);
  } else {
    fmt::print(stderr, "zabd: {}\n", printable(cause));
  }
}

}  // namespace zabd
