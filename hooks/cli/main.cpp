#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>

#include "base/log.hpp"
#include "base/text.hpp"
#include "cli/arguments.hpp"
#include "cli/render.hpp"
#include "cluster/node_result.hpp"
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

/// Its warnings go to stderr, since stdout is meant for a file.
bool print_listing(const Listing& listing, const Report& report) {
  for (const std::string& warning : report.warnings) log::warn(warning);
  return print(listing.text);
}

/// The summary comes last, after any error, since a hook's last line is what people see of it.
bool print_report(const Report& report, bool json) {
  const bool printed = print(json ? render_json(report) : render_text(report, wants_colour()));
  if (report.error) log::error(*report.error);
  if (json || report.outcome() == ExitCode::BadInput) return printed;
  return print(printable(report.summary()) + '\n') && printed;
}

bool announce(const Command& command, const Report& report) {
  const auto* listing = std::get_if<Listing>(&report.body);
  const bool printed =
      listing != nullptr ? print_listing(*listing, report) : print_report(report, command.output == "json");
  if (!printed)
    log::error(
        {.what = "cannot print the report", .cause = "stdout is closed or full", .remedy = report.summary()});
  if (command.termination_log.empty()) return printed;
  const auto written = local::overwrite(command.termination_log, cluster::termination_message(report));
  if (!written) log::error(written.error());
  return printed && written;
}

/// kubectl runs `kubectl hosthook ARGS` as `kubectl-hosthook ARGS`, which means `hosthook cluster ARGS`.
std::vector<const char*> words_of(std::span<const char* const> given) {
  std::vector<const char*> words{given.begin(), given.end()};
  const bool plugin = !words.empty() && ('/' + std::string{words[0]}).ends_with("/kubectl-hosthook");
  const bool asks_version = words.size() > 1 && std::string_view{words[1]} == "--version";
  if (plugin && !asks_version) words.insert(words.begin() + 1, "cluster");
  return words;
}

ExitCode run(std::span<const char* const> words) {
  const Arguments arguments{words};
  if (!arguments.text.empty()) return print(arguments.text) ? ExitCode::Done : ExitCode::Failed;
  const Command& command = arguments.command();
  log::configure({.json = command.log_format == "json", .verbose = command.verbose});

  auto report = arguments.error ? Report{.command = command.words(), .error = arguments.error}
                                : command.action([&](const Report& early) { announce(command, early); });
  if (!report) return ExitCode::Done;
  report->from_hook = command.hook && !command.strict;
  return announce(command, *report) ? report->exit_code() : ExitCode::Failed;
}

}  // namespace
}  // namespace hosthook

int main(int argc, char** argv) {
  ::umask(0);  // Every mode that we create with is meant as it is.
  // A closed pipe or a file size limit is an error to report, not a reason to die half way.
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  // If our parent ignored this one, no child of ours would have a status.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  // Large blocks go back to the kernel when they are freed. Left to itself, glibc soon keeps them in the
  // heap, and each copy of a large manifest then adds to our peak.
  ::mallopt(M_MMAP_THRESHOLD, 1 << 20);
  try {
    return static_cast<int>(hosthook::run(hosthook::words_of({argv, static_cast<std::size_t>(argc)})));
  } catch (const std::exception& error) {
    hosthook::log::error(
        {.what = "hosthook met a fault of its own",
         .cause = error.what(),
         .remedy = "report it; every file that hosthook has placed is still in its records"});
    return static_cast<int>(hosthook::ExitCode::Failed);
  }
}
