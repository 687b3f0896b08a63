#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cluster/pod_watch.hpp"
#include "cluster/session.hpp"

/// A *probe* is an ordinary pod on a node's pod network. It listens on a port, and the kubelet's readiness
/// check connects to that. So it shows what no list of faults can: that a pod starts, and that traffic
/// reaches it.
namespace hosthook::cluster {

/// The spec of one. It meets the `restricted` level of Pod Security.
[[nodiscard]] Json probe_spec(const WorkerSettings& worker, const std::string& node);

/// What is known of a probe at one moment.
struct ProbeProgress {
  Pod pod;
  Duration since_created{};
  Duration since_running{};
  /// The kubelet's latest warning about the pod, for each reason. Empty if we may not read Events.
  std::optional<std::map<std::string, std::string>> warnings;
};

/// Empty while it is too early to tell.
[[nodiscard]] std::optional<Probe> judge_probe(const ProbeProgress& progress);

/// The probes of one run. One that cannot be run never fails the run; its result says so.
class Probes {
 public:
  Probes(Session& session, WorkerSettings worker, std::vector<Owner> owners = {});

  /// Starts a probe on the row's node, unless one is under way there. Once that has a result, it adds that to
  /// the row and returns true. A node whose probe fails needs attention.
  [[nodiscard]] bool check(NodeRow& row);
  /// Removes every probe, and waits a little for the nodes to take back their addresses.
  void clear_up();
  /// Adds a warning for whatever could not be read.
  void add_warnings_to(Report& report) const;

 private:
  using Clock = std::chrono::steady_clock;
  struct UnderWay {
    std::string name;
    Clock::time_point created = Clock::now();
    std::optional<Clock::time_point> running;
    bool was_seen = false;
  };

  [[nodiscard]] Result<> start(const std::string& node);
  [[nodiscard]] Result<std::optional<Probe>> result_on(const std::string& node);
  [[nodiscard]] Result<std::optional<Pod>> find(const std::string& node, const std::string& name) const;
  void remove(const std::string& node, bool gently);
  void read_events();

  Session* session_;
  WorkerSettings worker_;
  std::vector<Owner> owners_;
  std::optional<PodWatch> pods_;
  std::size_t started_ = 0;
  std::map<std::string, UnderWay> under_way_;   ///< By node.
  std::map<std::string, std::string> leaving_;  ///< The node of each pod that is being deleted.
  /// By pod and reason.
  Result<std::map<std::string, std::map<std::string, std::string>>> warnings_;
  Deadline next_reading_{Duration{}};
};

/// Tries a pod on the first node that an uninstall has cleaned, if a config remains there. The other nodes go
/// on meanwhile.
class CanaryProbe {
 public:
  CanaryProbe(Session& session, const WorkerSettings& worker, const std::vector<Owner>& owners)
      : session_{&session}, probes_{session, worker, owners} {}

  /// For each node once it is cleaned. The row has to stay where it is. Always returns true.
  bool note_done(NodeRow& row);
  /// Waits for the result, but leaves `reserve` of the run's time.
  void finish(Report& report, Duration reserve);

 private:
  Session* session_;
  Probes probes_;
  bool had_canary_ = false;
  NodeRow* waiting_ = nullptr;
};

}  // namespace hosthook::cluster
