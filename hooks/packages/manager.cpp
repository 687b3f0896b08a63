#include "packages/manager.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/log.hpp"
#include "host/file_lock.hpp"
#include "pkgdb/words.hpp"

namespace hosthook::packages {
namespace {

Result<Manager> find_manager(const Root& root) {
  const bool apt = TRY(process::find_program(root, "apt-get")).has_value();
  // Either family can be installed on the other's distribution, as a mere tool with an empty database.
  const auto debs = pkgdb::read_database(root, Manager::Apt);
  if (apt && debs && !debs->installed.empty()) return Manager::Apt;
  if (TRY(root.kind_of(HostPath::literal("/etc/dnf"))) && TRY(process::find_program(root, "dnf")))
    return Manager::Dnf;
  if (TRY(process::find_program(root, "dnf5"))) return Manager::Dnf5;
  if (TRY(process::find_program(root, "yum"))) return Manager::Yum;
  if (apt) return Manager::Apt;
  return fail(Errc::BadInput, "cannot pin packages here; nothing was changed",
              "the host has none of apt-get, dnf, dnf5 and yum",
              "run on the host itself, or give --root all of the host's /");
}

std::vector<const char*> lock_files(Manager manager) {
  if (manager == Manager::Apt) return {"/var/lib/dpkg/lock-frontend", "/var/lib/dpkg/lock"};
  return {"/var/lib/rpm/.rpm.lock", "/usr/lib/sysimage/rpm/.rpm.lock"};
}

/// Who has which lock. Empty if nobody has any.
Result<std::string> holder_of_database(const Root& root, Manager manager) {
  for (const char* path : lock_files(manager)) {
    if (const auto holder = TRY(lock_holder(root, HostPath::literal(path))))
      return fmt::format("{} has locked {}", *holder > 0 ? fmt::format("process {}", *holder) : "a process",
                         path);
  }
  return "";
}

}  // namespace

Result<Manager> choose_manager(const Root& root, const std::string& named) {
  const auto manager = named.empty() ? TRY(find_manager(root)) : manager_named(named);
  if (!manager) {
    return fail(Errc::BadInput, fmt::format("cannot use '{}' for --manager", named),
                "there is none of that name", "give apt, dnf, dnf5 or yum");
  }
  if (*manager == Manager::Apt) return *manager;
  const auto program = TRY(process::find_program(root, std::string{to_string(*manager)}));
  const std::string real = program ? TRY(root.resolve(*program)).path.name() : "";
  // The older names are often links to a newer program, whose locks have another form.
  if (real == "dnf5") return Manager::Dnf5;
  return real.starts_with("dnf") ? Manager::Dnf : *manager;
}

Result<> wait_for_database(const Root& root, Manager manager, const Deadline& deadline) {
  for (bool told = false;; deadline.sleep(Duration{100})) {
    const std::string holder = TRY(holder_of_database(root, manager));
    if (holder.empty()) return {};
    if (deadline.passed()) {
      return fail(
          Errc::Timeout, "cannot use the package database; nothing was changed", holder,
          "run again when it has finished, or give a longer --timeout; a package's script cannot pin");
    }
    if (!std::exchange(told, true)) log::info("waiting, since " + holder);
  }
}

std::string in_one_line(std::string_view text) {
  constexpr std::size_t kMost = 1500;
  std::string line;
  for (const std::string_view each : pkgdb::words_of(text, "\n")) {
    auto words = pkgdb::words_of(each);
    if (!words.empty() && words.front() == "-") words.erase(words.begin());
    if (words.empty()) continue;
    if (!line.empty()) line += line.ends_with(':') ? " " : "; ";
    line += fmt::format("{}", fmt::join(words, " "));
  }
  if (line.size() <= kMost) return line;
  return line.substr(0, kMost / 2) + " ... " + line.substr(line.size() - (kMost / 2));
}

}  // namespace hosthook::packages
