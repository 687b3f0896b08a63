#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cluster/pod.hpp"
#include "cluster/session.hpp"

/// A *probe* is an ordinary pod on a node's pod network. It listens on a port, and the kubelet's readiness
/// check connects to that. So it shows what no list of faults can: that a pod starts, and that traffic
/// reaches it.
namespace hosthook::cluster {

/// The spec of one. It meets the `restricted` level of Pod Security.
[[nodiscard]] Json probe_spec(const WorkerSettings& worker, const std::string& node);

/// How long a probe may take to get its network.
inline constexpr std::chrono::seconds kWaitForNetwork{30};
/// containerd loads a repaired config only once its calls to the old plugin have ended. Multus's waits a
/// minute for its agent.
inline constexpr std::chrono::seconds kWaitForNetworkAfterAFailure{100};

/// What is known of a probe at one moment.
struct ProbeProgress {
  Pod pod;
  Duration since_created{};
  Duration since_running{};
  std::chrono::seconds patience = kWaitForNetwork;
  std::map<std::string, std::string> warnings;  ///< The kubelet's latest about the pod, for each reason.
};

/// Empty while it is too early to tell.
[[nodiscard]] std::optional<Probe> judge_probe(const ProbeProgress& progress);

/// The probes of one run. One that cannot be run never fails the run; its result says so.
class Probes {
 public:
  Probes(Session& session, WorkerSettings worker, std::vector<Owner> owners = {});

  /// Starts a probe on the row's node, unless one is under way there. Once that has a result, it adds that to
  /// the row and returns true. A node whose probe fails needs attention.
  [[nodiscard]] bool check(NodeRow& row, std::chrono::seconds patience = kWaitForNetwork);
  [[nodiscard]] bool is_under_way(const std::string& node) const { return under_way_.contains(node); }
  /// Removes every probe, and waits a little for the nodes to take back their addresses.
  void clear_up();
  /// Adds a warning for whatever could not be read or deleted.
  void add_warnings_to(Report& report) const;

 private:
  using Clock = std::chrono::steady_clock;
  struct UnderWay {
    std::string name;
    bool is_second_try = false;
    Clock::time_point created = Clock::now();
    std::optional<Clock::time_point> running;
    bool was_seen = false;
  };

  /// Removes what killed runs have left, and starts to watch our own.
  [[nodiscard]] Result<> prepare();
  [[nodiscard]] Result<> start(const std::string& node, bool is_second_try);
  /// Empty while it is too early to tell.
  [[nodiscard]] Result<std::optional<Probe>> result_on(const std::string& node,
                                                       std::chrono::seconds patience);
  [[nodiscard]] Result<ProbeProgress> progress_on(const std::string& node);
  [[nodiscard]] Result<std::optional<Pod>> find(const std::string& node, const std::string& name) const;
  void remove(const std::string& node, bool gently);
  void read_events();

  Session* session_;
  WorkerSettings worker_;
  std::vector<Owner> owners_;
  std::unique_ptr<PodWatch> pods_;
  std::size_t started_ = 0;
  std::map<std::string, UnderWay> under_way_;   ///< By node.
  std::map<std::string, std::string> leaving_;  ///< The node of each pod that is being deleted.
  bool may_read_events_ = true;
  std::map<std::string, std::map<std::string, std::string>> warnings_;  ///< By pod and reason.
  Deadline next_reading_{Duration{}};
};

/// Tries a pod on the first node from which an uninstall has removed something, if a config remains there.
/// The other nodes go on meanwhile.
class CanaryProbe {
 public:
  CanaryProbe(Session& session, const WorkerSettings& worker, const std::vector<Owner>& owners)
      : session_{&session}, probes_{session, worker, owners} {}

  /// For each node once it is cleaned.
  void note_cleaned(const NodeRow& row);
  /// Waits for the result, and adds it to that node's row.
  void finish(Report& report);

 private:
  Session* session_;
  Probes probes_;
  NodeRow canary_;  ///< It has no name until a node is chosen.
  bool waiting_ = false;
};

}  // namespace hosthook::cluster
