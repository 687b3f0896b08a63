#pragma once

#include <optional>
#include <string>

#include "kube/mirror.hpp"

namespace hosthook::cluster {

/// The little that we need of a pod, so that thousands fit in memory.
struct Pod {
  std::string name;
  std::string uid;
  std::string node;        ///< For a DaemonSet's pod that waits for room, the node that it is meant for.
  std::string controller;  ///< Its uid.
  std::string daemon_set;  ///< The controller's name, if that is a DaemonSet.
  bool taken_up = false;   ///< By a kubelet.
  bool started = false;    ///< One of its containers has run.
  bool ended = false;      ///< None of its containers will run again.
  bool being_deleted = false;
  bool no_grace_period = false;
  bool turned_away = false;  ///< By a kubelet that has no room for now, or is shutting down.
  bool has_address = false;
  bool running = false;
  bool ready = false;
  /// Of a worker's own container, beside any that a webhook has added.
  std::optional<int> exit_code;
  std::string message;         ///< The termination message, or why it is not running.
  std::string waiting_reason;  ///< One of Kubernetes' fixed names, such as ImagePullBackOff.

  [[nodiscard]] static Pod of(const Json& pod);
  [[nodiscard]] const std::string& group() const { return node; }
  /// True if its container will not start, however long we wait.
  [[nodiscard]] bool will_not_start() const;
  /// True if it has ended, and no controller will put another in its place.
  [[nodiscard]] bool is_over() const { return ended && (being_deleted || controller.empty()); }
};

/// Pods by their node.
using PodWatch = kube::Mirror<Pod>;

/// The reference to an object's controlling owner; null if it has none.
[[nodiscard]] const Json& controller_of(const Json& object);

}  // namespace hosthook::cluster
