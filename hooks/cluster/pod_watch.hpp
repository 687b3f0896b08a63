#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "kube/client.hpp"

namespace hosthook::cluster {

/// The little that we need of a pod, so that thousands fit in memory.
struct Pod {
  std::string name;
  std::string uid;
  std::string node;
  std::string controller;  ///< Its uid.
  bool ended = false;      ///< None of its containers will run again.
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
  /// True if its container will not start, however long we wait.
  [[nodiscard]] bool will_not_start() const;
};

/// The uid of an object's controlling owner; empty if it has none.
[[nodiscard]] std::string controller_of(const Json& object);

/// Keeps up with the pods that a selector matches, on a thread of its own: one list and one watch,
/// however many nodes there are.
class PodWatch {
 public:
  PodWatch(const kube::Client& api, kube::Resource pods, std::string selector);
  PodWatch(const PodWatch&) = delete;
  PodWatch& operator=(const PodWatch&) = delete;
  ~PodWatch();

  [[nodiscard]] const kube::Resource& resource() const { return resource_; }
  /// Lists, then starts watching.
  [[nodiscard]] Result<> start();
  /// Fails once the watch has, since what it knows is then out of date.
  [[nodiscard]] Result<std::vector<Pod>> on(const std::string& node) const;

 private:
  [[nodiscard]] Result<std::string> relist();
  [[nodiscard]] Result<> follow(std::string version);

  std::atomic<bool> stopping_ = false;
  kube::Client api_;
  kube::Resource resource_;
  kube::Query query_;
  mutable std::mutex mutex_;
  std::map<std::string, std::map<std::string, Pod>> pods_;  ///< By node and uid.
  Result<> health_;
  std::thread thread_;
};

}  // namespace hosthook::cluster
