// `install --watch`. It removes nothing when it stops (rule 9), and writes nothing once a newer install or
// an uninstall has begun (rule 14).

#include <algorithm>

#include <fmt/format.h>

#include "base/log.hpp"
#include "base/sha256.hpp"
#include "commands/install.hpp"
#include "host/notifier.hpp"
#include "host/process.hpp"
#include "kinds/chain/observe.hpp"
#include "kube/service_account.hpp"
#include "observe/locator.hpp"
#include "plan/upkeep.hpp"

namespace hosthook {
namespace {

using namespace std::chrono_literals;

/// In case an event is missed, and to try again after a failure.
constexpr Duration kIdle = 60s;

class Watcher {
 public:
  Watcher(RunOptions options, std::string writer, Payload payload)
      : options_{std::move(options)},
        name_{payload.recipe.name},
        writer_{std::move(writer)},
        payload_{std::move(payload)} {}

  /// Returns when a stop is requested, or the installation is no longer ours.
  void watch() {
    std::optional<std::string> handled;
    while (ours_ && !process::stop_requested()) {
      // Taken before acting, so that a change made meanwhile is noticed.
      const std::string now = fingerprint();
      if (now == handled) {
        notifier_.wait(kIdle);
        continue;
      }
      const Report report = upkeep();
      if (!report.error) handled = now;
      tell(report);
      back_off(report.error.has_value());
    }
  }

 private:
  /// Sums up, without hashing any large file, all that upkeep depends on, and watches where it is.
  std::string fingerprint() {
    Sha256 sum;
    notifier_.start_over();
    const auto node = Node::open(options_.node);
    if (!node) return {};
    std::set dirs = dirs_;
    dirs.insert({node->dirs.bin.path, node->dirs.net.path, node->dirs.state.manifests().path});
    for (const HostPath& dir : dirs) {
      sum.add(dir.str());
      const auto opened = watch_dir(*node, dir);
      if (!opened) continue;
      for (const std::string& name : opened->list().value_or(std::vector<std::string>{})) {
        if (!paths_.contains(dir / name) && !(dir == node->dirs.net.path && cni::is_config_name(name)))
          continue;
        const Stamp stamp = opened->stat(name).value_or(std::nullopt).value_or(Stat{}).stamp;
        sum.add(fmt::format("{} {} {} {}.{}", name, stamp.inode, stamp.size, stamp.changed.seconds,
                            stamp.changed.nanoseconds));
      }
    }
    // Any symlink on the way to a base may be retargeted.
    for (HostPath dir : {node->dirs.bin.given, node->dirs.net.given}) {
      while (!dir.is_root()) watch_dir(*node, dir = dir.parent());
    }
    if (const auto account = Dir::open_root(kube::ServiceAccount::directory())) {
      notifier_.add(account->handle());
      sum.add(kube::ServiceAccount::read().map(&kube::ServiceAccount::kubeconfig).value_or(""));
    }
    return sum.finish();
  }

  std::optional<Dir> watch_dir(const Node& node, const HostPath& dir) {
    auto opened = node.locate(dir).and_then([&](const Place& place) { return node.root.open(place); });
    std::optional<Dir> found = opened ? *std::move(opened) : std::nullopt;
    if (found) notifier_.add(found->handle());
    return found;
  }

  Report upkeep() {
    return run_command(options_, "watch", name_, [&](Driver& driver) -> Result<> {
      const Node& node = *driver.node;
      if (const auto renewed = renew_kubeconfigs(payload_); !renewed) log::warn(renewed.error().cause);
      const Planner planner = [&](StoredState stored) -> Result<Planned> {
        const auto mine = stored.ledger.find(name_);
        const Wanted wanted = TRY(locate(payload_, node, stored.ledger));
        ours_ = mine != stored.ledger.end() && is_still_watched(mine->second, wanted, writer_, payload_.hash);
        if (!ours_) return Planned{};
        paths_ = {node.dirs.state.manifest(name_).path};
        dirs_.clear();
        for (const auto& [path, want] : wanted.paths) {
          paths_.insert(path);
          if (want.kubeconfig) kubeconfigs_.insert(path);
          dirs_.insert(path.parent());
        }
        for (const HostPath& path : paths_of_plugins(node.root, node.dirs.searched, wanted.chain, wanted)) {
          paths_.insert(path);
          dirs_.insert(path.parent());
        }
        return observe_and_plan_install(node, std::move(stored), payload_, name_,
                                        {.goal = Goal::Upkeep, .writer = writer_});
      };
      auto result = driver.converge(StateLock::Mode::Change, planner);
      repaired_ = first_repair(driver);
      return result;
    });
  }

  /// Renewing a token is no repair, and nor is keeping the records.
  [[nodiscard]] std::string first_repair(const Driver& driver) const {
    for (const Object& changed : driver.changed()) {
      const HostPath path = HostPath{}.follow(changed.name);
      if (!kubeconfigs_.contains(path) && !driver.node->dirs.state.top.path.contains(path))
        return changed.name;
    }
    return {};
  }

  /// Logs each change, and each problem once.
  void tell(const Report& report) {
    std::set<std::string> problems;
    for (const Line& line : report.lines) {
      const std::string text = fmt::format("{} {}{}{}", to_string(line.verdict), line.place.given.str(),
                                           line.reason.empty() ? "" : ": ", line.reason);
      if (is_change(line.verdict)) log::info(text);
      if (needs_attention(line.verdict) && !problems_.contains(*problems.insert(text).first)) log::warn(text);
    }
    problems_ = std::move(problems);
    if (report.error) log::error(*report.error);
  }

  /// Each repair that follows another within a quiet spell waits twice as long.
  void back_off(bool failed) {
    if (!failed && repaired_.empty()) return;
    pause_ = quiet_.passed() ? 250ms : std::min(pause_ * 2, kIdle);
    quiet_ = Deadline{pause_ + kIdle};
    if (!failed && pause_ >= 1s) {
      log::warn(fmt::format("something keeps undoing {}; backing off for {} s", repaired_, pause_ / 1s));
    }
    process::wait_for(-1, pause_);
  }

  RunOptions options_;
  std::string name_;
  std::string writer_;
  Payload payload_;
  Notifier notifier_;
  std::set<HostPath> paths_;
  std::set<HostPath> dirs_;  ///< That hold `paths_`.
  std::set<std::string> problems_;
  std::set<HostPath> kubeconfigs_;
  std::string repaired_;  ///< A path that the last upkeep had to mend, if any.
  bool ours_ = true;
  Duration pause_{};
  Deadline quiet_{{}};
};

}  // namespace

std::optional<Report> install_and_watch(const RunOptions& options, const InstallRequest& request,
                                        const std::function<void(const Report&)>& installed) {
  process::catch_stop_signals();
  Payload payload;
  std::optional<Dir> state;  // While it is open and marked, a late cleanup waits for us.
  Report first = run_command(options, "install", request.name, [&](Driver& driver) -> Result<> {
    payload = TRY(prepare_install(driver, request.recipe, request.name));
    TRY(install_payload(driver, request, payload));
    state = TRY(driver.node->root.open(driver.node->dirs.state.top));
    return state ? state->mark(payload.recipe.name) : Result<>{};
  });
  if (first.error || options.dry_run) return first;
  installed(first);

  Watcher{options, request.writer, std::move(payload)}.watch();
  state.reset();
  // Exiting would have the kubelet start us again, and install again.
  if (!process::stop_requested())
    log::info(first.name + " was uninstalled or taken over, so nothing more is written");
  process::idle();
  return std::nullopt;
}

}  // namespace hosthook
