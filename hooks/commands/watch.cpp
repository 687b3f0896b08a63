// `install --watch`: when to keep the installation up. It removes nothing when it stops (rule 9).

#include <algorithm>

#include <fmt/format.h>

#include "base/log.hpp"
#include "base/sha256.hpp"
#include "commands/keeper.hpp"
#include "commands/readiness.hpp"
#include "host/notifier.hpp"
#include "host/process.hpp"
#include "kinds/sysctls/host.hpp"
#include "kube/service_account.hpp"
#include "node/prerequisites.hpp"
#include "observe/sources.hpp"

namespace hosthook {
namespace {

using namespace std::chrono_literals;

/// In case an event is missed.
constexpr Duration kIdle = 60s;
/// No event tells that an agent has begun to listen.
constexpr Duration kWhileFilesWait = 500ms;

/// A pause that doubles each time that it is taken again within a quiet spell.
class Backoff {
 public:
  Duration take() {
    pause_ = quiet_.passed() ? 250ms : std::min(pause_ * 2, kIdle);
    quiet_ = Deadline{pause_ + kIdle};
    end_ = Deadline{pause_};
    return pause_;
  }
  [[nodiscard]] Duration left() const { return end_.left(); }
  [[nodiscard]] bool passed() const { return end_.passed(); }

 private:
  Duration pause_{};
  Deadline quiet_{{}};
  Deadline end_{{}};
};

/// Sums up, without hashing any large file, all that upkeep depends on.
struct Fingerprint {
  std::string inputs;  ///< The sources and the token.
  std::string met;     ///< Those of the awaited things that are there.
  std::string node;    ///< Our files and links there, and whether the token has expired.
  std::string record;
};

/// No event tells that something other than a file has appeared, such as a link and its sysctls.
bool comes_unannounced(const Line& line) { return line.object && line.verdict == Verdict::Missing; }

class Watcher {
 public:
  Watcher(const RunOptions& options, std::string writer, Payload payload, Readiness& readiness)
      : flags_{options.node},
        keeper_{options, std::move(writer), std::move(payload)},
        readiness_{&readiness} {}

  /// Returns when a stop is requested, or the installation is no longer ours.
  void watch() {
    while (keeper_.is_ours() && !process::stop_requested()) {
      // Taken before acting, so that a change made meanwhile is noticed.
      const Fingerprint now = fingerprint();
      // A new token, source or agent waits for no pause.
      const bool news = now.inputs != handled_.inputs || now.met != handled_.met;
      const bool disturbed = now.node != handled_.node || now.record != handled_.record;
      const Duration due = std::min(disturbed ? fight_.left() : kIdle,
                                    unfinished_ ? std::max(retry_.left(), fight_.left()) : kIdle);
      if (news || due == 0ms) {
        keep_up(now, news);
      } else {
        readiness_->update(keeper_.payload(), now.node + now.record);
        sleep(due);
      }
    }
  }

  /// Keeps only the answer of `ready` true, until a stop is requested.
  void look_on() {
    while (!process::stop_requested()) {
      const Fingerprint now = fingerprint();
      readiness_->update(keeper_.payload(), now.node + now.record);
      notifier_.wait(kIdle);
    }
  }

 private:
  void keep_up(const Fingerprint& now, bool news) {
    const UpkeepRound round = keeper_.keep_up();
    tell(round);
    handled_ = now;
    // A round that fails may rewrite the manifest, which is no reason for another.
    if (!round.errors.empty()) handled_.record = fingerprint().record;
    // An agent may have been away just when the round looked for it.
    unfinished_ =
        !round.errors.empty() || !now.met.empty() || std::ranges::any_of(round.lines, comes_unannounced);
    if (unfinished_ && retry_.passed()) retry_.take();
    if (round.renewal.unsettled) {
      handled_.inputs.clear();
      process::wait_for(-1, 250ms);
    }
    if (news || round.changed.empty()) return;
    if (const Duration pause = fight_.take(); pause >= 1s)
      log::warn(fmt::format("something keeps undoing {}; backing off for {} s", round.changed, pause / 1s));
  }

  void sleep(Duration at_most) {
    const Deadline end{at_most};
    const Duration step = keeper_.awaited().empty() ? at_most : kWhileFilesWait;
    while (!notifier_.wait(std::min(step, end.left())) && !end.passed() && !process::stop_requested() &&
           what_is_met() == handled_.met) {
    }
  }

  [[nodiscard]] std::string what_is_met() const {
    std::string names;
    const auto root = Root::open(flags_.root);
    for (const Prerequisite& awaited : keeper_.awaited()) {
      if (root && is_met(*root, awaited)) names += awaited.name() + '\n';
    }
    return names;
  }

  /// It also watches where all that is.
  Fingerprint fingerprint() {
    notifier_.start_over();
    const auto watch = [&](const std::string& path) {
      if (const auto dir = Dir::open_root(path)) notifier_.add(dir->handle());
    };
    Sha256 inputs;
    inputs.add(fingerprint_of_sources(keeper_.payload(), watch));
    watch(kube::ServiceAccount::directory());
    const std::string kubeconfig =
        kube::ServiceAccount::read().map(&kube::ServiceAccount::kubeconfig).value_or("");
    inputs.add(kubeconfig);
    Fingerprint now{.inputs = inputs.finish(), .met = what_is_met()};

    const auto node = Node::open(flags_);
    if (!node) return now;
    const auto expiry = kube::token_expiry(kubeconfig);
    now.node = fingerprint_of_files(*node) + links_of_sysctls(*node) +
               (expiry && *expiry <= utc_now() ? "expired" : "");
    const Place manifest = node->dirs.state.manifest(keeper_.payload().recipe.name);
    if (const auto dir = watch_dir(*node, manifest.path.parent()))
      now.record = stamp_in(*dir, manifest.path.name());
    return now;
  }

  std::string fingerprint_of_files(const Node& node) {
    Sha256 sum;
    const std::set<HostPath>& paths = keeper_.paths();
    std::set dirs{node.dirs.bin.path, node.dirs.net.path};
    for (const HostPath& path : paths) dirs.insert(path.parent());
    for (const HostPath& dir : dirs) {
      sum.add(dir.str());
      const auto opened = watch_dir(node, dir);
      if (!opened) continue;
      for (const std::string& name : opened->list().value_or(std::vector<std::string>{})) {
        if (paths.contains(dir / name) || (dir == node.dirs.net.path && cni::is_config_name(name)))
          sum.add(name + ' ' + stamp_in(*opened, name));
      }
    }
    // Any symlink on the way to a base may be retargeted.
    for (HostPath dir : {node.dirs.bin.given, node.dirs.net.given}) {
      while (!dir.is_root()) watch_dir(node, dir = dir.parent());
    }
    return sum.finish();
  }

  /// A link that is made anew has another index, and no longer has our values.
  [[nodiscard]] std::string links_of_sysctls(const Node& node) const {
    std::string links;
    for (const auto& [path, value] : keeper_.payload().recipe.sysctls) {
      if (node.host_sysctls) links += ' ' + sysctl::read(node.root, path).value_or(sysctl::Reading{}).link;
    }
    return links;
  }

  static std::string stamp_in(const Dir& dir, const std::string& name) {
    return to_string(dir.stat(name).value_or(std::nullopt).value_or(Stat{}).stamp);
  }

  std::optional<Dir> watch_dir(const Node& node, const HostPath& dir) {
    auto opened = node.locate(dir).and_then([&](const Place& place) { return node.root.open(place); });
    std::optional<Dir> found = opened ? *std::move(opened) : std::nullopt;
    if (found) notifier_.add(found->handle());
    return found;
  }

  /// Logs each change, and each problem once.
  void tell(const UpkeepRound& round) {
    std::set<std::string> problems;
    const auto is_new = [&](const std::string& text) {
      return problems.insert(text).second && !problems_.contains(text);
    };
    for (const std::string& text : round.renewal.problems) {
      if (is_new(text)) log::warn(text);
    }
    for (const Line& line : round.lines) {
      const std::string text = fmt::format("{} {}{}{}", to_string(line.verdict), line.label(),
                                           line.reason.empty() ? "" : ": ", line.reason);
      if (is_change(line.verdict)) log::info(text);
      if (needs_attention(line.verdict) && is_new(text)) log::warn(text);
    }
    for (const Error& error : round.errors) {
      if (is_new(error.what + error.cause)) log::error(error);
    }
    problems_ = std::move(problems);
  }

  NodeFlags flags_;
  Keeper keeper_;
  Readiness* readiness_;
  Notifier notifier_;
  Fingerprint handled_;
  std::set<std::string> problems_;
  bool unfinished_ = false;
  Backoff retry_;  ///< Before another try at what is unfinished.
  Backoff fight_;  ///< After a repair, which somebody may undo again.
};

}  // namespace

std::optional<Report> install_and_watch(const RunOptions& options, const InstallRequest& request,
                                        const std::function<void(const Report&)>& installed) {
  process::catch_stop_signals();
  Readiness readiness{options, options.dry_run ? "" : request.ready_file};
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

  Watcher watcher{options, request.writer, std::move(payload), readiness};
  watcher.watch();
  state.reset();
  // Exiting would have the kubelet start us again, and install again.
  if (!process::stop_requested())
    log::info(first.name + " was uninstalled, or taken over by another install, so nothing more is written");
  request.ready_file.empty() ? process::idle() : watcher.look_on();
  return std::nullopt;
}

}  // namespace hosthook
