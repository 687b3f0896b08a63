#include "base/log.hpp"

#include <unistd.h>

#include <cstdio>

#include <nlohmann/json.hpp>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/json.hpp"
#include "base/text.hpp"

namespace hosthook::log {
namespace {

struct Log {
  Log() { apply({}); }

  void apply(Settings settings) {
    json = settings.json;
    logger.set_level(settings.verbose ? spdlog::level::debug : spdlog::level::info);
    logger.set_pattern(json ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})" : "hosthook: %l: %v",
                       spdlog::pattern_time_type::utc);
  }

  spdlog::logger logger{"hosthook", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  bool json = false;
};

Log& the_log() {
  static Log log;
  return log;
}

void write(spdlog::level::level_enum level, std::string_view message, const Error& detail = {}) {
  Log& log = the_log();
  if (!log.logger.should_log(level)) return;
  std::string line = log.json ? R"("message":)" + dump_json(message) : printable(message);
  for (const auto& [label, text] : {std::pair{"cause", detail.cause}, std::pair{"remedy", detail.remedy}}) {
    if (text.empty()) continue;
    line += log.json ? fmt::format(R"(,"{}":{})", label, dump_json(text))
                     : fmt::format("\n  {}: {}", label, printable(text));
  }
  log.logger.log(level, spdlog::string_view_t{line});
}

}  // namespace

void configure(Settings settings) { the_log().apply(settings); }
void debug(std::string_view message) { write(spdlog::level::debug, message); }
void info(std::string_view message) { write(spdlog::level::info, message); }
void warn(std::string_view message) { write(spdlog::level::warn, message); }
void progress(std::string_view message) {
  if (the_log().json || ::isatty(STDERR_FILENO) == 0) return;
  static_cast<void>(std::fputs(("\r\x1b[K" + printable(message)).c_str(), stderr));
}

void error(const Error& error) { write(spdlog::level::err, error.what, error); }

}  // namespace hosthook::log
