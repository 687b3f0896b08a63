#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "cli/help.hpp"
#include "commands/commands.hpp"

namespace CLI {
class App;
}

namespace hosthook {

namespace cluster {
struct Options;
}

/// Prints a report now, for a command that goes on afterwards.
using Announce = std::function<void(const Report&)>;

/// One command, as it declares itself. It keeps CLI11, which is slow to compile, to one file.
///
/// Commands share no values, since CLI11 fills in every command's options from the environment, chosen or
/// not.
class Command {
 public:
  explicit Command(CLI::App& app) : app_{&app} {}

  /// Returns the report to print at the end, if there is one.
  std::function<std::optional<Report>(const Announce&)> action;
  std::string output = "text";
  std::string log_format = "text";
  std::string termination_log;
  bool verbose = false;
  bool hook = false;
  bool strict = false;

  /// Adds a command below this one, or a word that only leads to others.
  Command& command(const char* name, const help::Page& page);
  /// Titles the options that follow. With `variables`, `--cni-bin-dir` is also `HOSTHOOK_CNI_BIN_DIR`.
  void group(const char* title, bool variables);
  /// The same, for the options that only hosthook's own charts and pods pass. Declare them last.
  void internal_group(bool variables);

  // A name without dashes is a positional argument.
  void required(const char* name, std::string& value, const char* help);
  void option(const char* name, std::string& value, const char* type, const char* help);
  void option(const char* name, std::vector<std::string>& values, const char* type, const char* help);
  void option(const char* name, std::size_t& value, const char* help);
  void option(const char* name, std::uint16_t& port, const char* help);
  void option(const char* name, Duration& value, const char* help);
  /// Its values are separated by commas.
  void list(const char* name, std::vector<std::string>& values, const char* type, const char* help);
  void flag(const char* name, bool& value, const char* help);
  void needs(const char* name, const char* other);
  void doctor_options(bool& fix, std::vector<std::string>& only);
  void output_options();
  /// The options that say how a run behaves and reports.
  void run_options(bool& dry_run, Duration& timeout, const char* timeout_help);

  /// The deepest command that the command line named.
  [[nodiscard]] const Command& chosen() const;
  /// Such as "hosthook cluster status".
  [[nodiscard]] std::string words() const;

 private:
  template <class Option>
  Option* grouped(Option* option);

  CLI::App* app_;
  std::string group_ = "Options";
  bool variables_ = false;
  std::list<Command> commands_;
};

/// A node command's values, which live as long as its action.
template <class Request>
struct NodeValues {
  RunOptions run;
  Request request;
};

/// The options that every command for one node takes.
void add_node_options(Command& command, RunOptions& run);
/// Those of a command that runs a worker on each node.
void add_worker_options(Command& command, cluster::Options& options);

void add_node_commands(Command& program);
void add_compare_commands(Command& program);
void add_cluster_compare_commands(Command& cluster);
void add_package_commands(Command& program);
void add_cluster_commands(Command& program);
void add_inject_command(Command& program);

}  // namespace hosthook
