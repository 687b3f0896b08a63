#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>

namespace hosthook::janitor {

/// When each node that one DaemonSet has left is to be cleaned.
class Agenda {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// How long a node must stay without a pod, in case the DaemonSet is only being replaced.
  static constexpr std::chrono::seconds kSettling{5};
  /// A node that is off or tainted is asked about again this often.
  static constexpr std::chrono::seconds kLongestWait{30};
  /// The wait after a try that did not finish doubles, up to this.
  static constexpr std::chrono::seconds kLongestBackOff{600};

  /// Takes all the nodes that it has left by now. One that is no longer among them starts afresh.
  void update(const std::set<std::string>& vacated, Time now);
  [[nodiscard]] std::set<std::string> due(Time now) const;
  /// After a try that left the node as the janitor's business. `failed` is false if no worker was tried.
  void postpone(const std::string& node, bool failed, Time now);
  void drop(const std::string& node) { nodes_.erase(node); }

  /// Nodes that a DaemonSet leaves together may be cleaned in several tries. Those of the next few minutes
  /// share the id that the first one proposes, so that one `restore` undoes them all.
  [[nodiscard]] const std::string& set_aside_id(std::string proposed, Time now);

 private:
  struct Entry {
    Time due;
    std::chrono::seconds wait = kSettling;
  };
  std::map<std::string, Entry> nodes_;
  std::string set_aside_id_;
  Time id_expires_;
};

}  // namespace hosthook::janitor
