#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>

#include "cli/arguments.hpp"
#include "cli/render.hpp"
#include "host/local.hpp"

namespace hosthook {
namespace {

bool print(const std::string& text) {
  return std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
}

bool wants_colour() {
  return ::isatty(STDOUT_FILENO) != 0 && local::environment("NO_COLOR").value_or("").empty() &&
         local::environment("TERM") != "dumb";
}

ExitCode run(std::span<const char* const> arguments) {
  const Invocation invocation = parse_arguments(arguments);
  if (!invocation.command) return print(invocation.text) ? ExitCode::Done : ExitCode::Failed;
  log::configure(invocation.log);

  const Report report = invocation.command();
  const bool printed = print(invocation.json ? render_json(report) : render_text(report, wants_colour()));
  if (report.error) log::error(*report.error);
  if (printed) return report.exit_code();
  log::error(
      {.what = "cannot print the report", .cause = "stdout is closed or full", .remedy = report.summary()});
  return ExitCode::Failed;
}

}  // namespace
}  // namespace hosthook

int main(int argc, char** argv) {
  ::umask(0);  // Every mode that we create with is meant as it is.
  // A closed pipe or a file size limit is an error to report, not a reason to die half way.
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  try {
    return static_cast<int>(hosthook::run({argv, static_cast<std::size_t>(argc)}));
  } catch (const std::exception& error) {
    hosthook::log::error({.what = "hosthook met a fault of its own",
                          .cause = error.what(),
                          .remedy = "report it; the manifest still covers everything that is ours"});
    return static_cast<int>(hosthook::ExitCode::Failed);
  }
}
