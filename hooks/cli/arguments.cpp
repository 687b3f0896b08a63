#include "cli/arguments.hpp"

#include <algorithm>
#include <sstream>

#include <CLI/CLI.hpp>
#include <boost/algorithm/string/case_conv.hpp>

namespace hosthook {

template <class Option>
Option* Command::grouped(Option* option) {
  if (option->get_positional()) return option;
  std::string variable = "HOSTHOOK_" + boost::to_upper_copy(option->get_lnames().front());
  std::ranges::replace(variable, '-', '_');
  return option->envname(variables_ ? variable : "")->group(group_);
}

Command& Command::command(const char* name, const help::Page& page) {
  app_->require_subcommand(0, 1);
  return commands_.emplace_back(
      *app_->add_subcommand(name, page.summary)->footer(page.details)->group("Commands"));
}

void Command::group(const char* title, bool variables) {
  group_ = title;
  variables_ = variables;
}

void Command::internal_group(bool variables) {
  group("Mostly for hosthook's own charts and pods", variables);
}

void Command::required(const char* name, std::string& value, const char* help) {
  option(name, value, *name == '-' ? "NAME" : "", help);
  app_->get_option(name)->required();
}

void Command::option(const char* name, std::string& value, const char* type, const char* help) {
  CLI::Option* added = grouped(app_->add_option(name, value, help))->type_name(type);
  if (!added->get_positional()) added->take_last();
}

void Command::option(const char* name, std::vector<std::string>& values, const char* type, const char* help) {
  CLI::Option* added = grouped(app_->add_option(name, values, help))->type_name(type);
  added->allow_extra_args(added->get_positional());
}

void Command::option(const char* name, std::size_t& value, const char* help) {
  grouped(app_->add_option(name, value, help))
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000).description(""));
}

void Command::option(const char* name, std::uint16_t& port, const char* help) {
  grouped(app_->add_option(name, port, help))
      ->type_name("PORT")
      ->check(CLI::Range(1, 65'535).description(""));
}

void Command::option(const char* name, Duration& value, const char* help) {
  const auto read = [name, &value](const std::string& text) {
    const auto duration = parse_duration(text);
    if (!duration) throw CLI::ValidationError{name, duration.error().cause + "; " + duration.error().remedy};
    value = *duration;
  };
  grouped(app_->add_option_function<std::string>(name, read, help))->type_name("TIME")->take_last();
}

void Command::list(const char* name, std::vector<std::string>& values, const char* type, const char* help) {
  option(name, values, type, help);
  app_->get_option(name)->delimiter(',');
}

void Command::flag(const char* name, bool& value, const char* help) {
  grouped(app_->add_flag(name, value, help));
}

void Command::needs(const char* name, const char* other) { app_->get_option(name)->needs(other); }

void Command::doctor_options(bool& fix, std::vector<std::string>& only) {
  flag("--fix", fix, "Make the safe repairs. Files are set aside, so restore can bring them back");
  list("--only", only, "CHECK,...",
       "Run only these checks, which the manual's page repair.md describes: configs, renamed, primary, "
       "leases, bridges, temp-files, caches, sockets, runtime, installations");
}

void Command::output_options() {
  option("-o,--output", output, "text|json", "The form of the report, on stdout");
  option("--log-format", log_format, "text|json", "The form of the log, on stderr");
  for (const char* name : {"--output", "--log-format"})
    app_->get_option(name)->check(CLI::IsMember({"text", "json"}).description(""));
}

void Command::run_options(bool& dry_run, Duration& timeout, const char* timeout_help) {
  group("The run", true);
  flag("--dry-run", dry_run, "Print the plan and change nothing");
  option("--timeout", timeout, timeout_help);
  output_options();
  flag("-v,--verbose", verbose, "Log each change or request as it is made");
  flag("--hook", hook, "Exit 0 instead of 3, so that a hook or a package's script does not fail");
  flag("--strict", strict,
       "Exit 3 even with --hook. A cluster uninstall then also refuses to leave any node for later");
  internal_group(true);
  option("--termination-log", termination_log, "FILE",
         "Also write a short result over this existing file, as a pod's termination message");
}

const Command& Command::chosen() const {
  const auto below = std::ranges::find_if(commands_, [](const Command& each) { return each.app_->parsed(); });
  return below != commands_.end() ? below->chosen() : *this;
}

std::string Command::words() const {
  std::string text = app_->get_name();
  for (const CLI::App* above = app_->get_parent(); above != nullptr; above = above->get_parent()) {
    text.insert(0, above->get_name() + ' ');
  }
  return text;
}

Arguments::Arguments(std::span<const char* const> words)
    : app_{std::make_shared<CLI::App>(help::kProgram.summary, "hosthook")}, program_{*app_} {
  app_->set_version_flag("--version", "hosthook " HOSTHOOK_VERSION);
  app_->get_formatter()->column_width(30);
  add_node_commands(program_);
  add_compare_commands(program_);
  add_package_commands(program_);
  add_cluster_commands(program_);
  add_inject_command(program_);
  app_->footer(help::kProgram.details);

  std::string misuse;
  try {
    app_->parse(static_cast<int>(words.size()), words.data());
    if (!command().action) misuse = "it names no command";
  } catch (const CLI::Success& request) {
    std::ostringstream printed;
    app_->exit(request, printed, printed);
    text = printed.str();
  } catch (const CLI::ParseError& failure) {
    misuse = failure.what();
  }
  if (misuse.empty()) return;
  error = {.code = Errc::BadInput,
           .what = "cannot understand the command line",
           .cause = misuse,
           .remedy = "see " + command().words() + " --help"};
}

}  // namespace hosthook
