#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "kube/client.hpp"

namespace hosthook::kube {

/// Sends requests over a few connections at once. One after another, thousands would outlast a hook.
///
/// Once a request has failed, no further one starts. Destroying the pool cancels what is left.
class RequestPool {
 public:
  using Request = std::function<Result<>(Client&)>;

  explicit RequestPool(const Client& api) : api_{&api} {}
  RequestPool(const RequestPool&) = delete;
  RequestPool& operator=(const RequestPool&) = delete;
  ~RequestPool();

  void send(Request request);
  /// The first failure so far.
  [[nodiscard]] Result<> health() const;
  /// Waits until every request has ended, or one has failed.
  [[nodiscard]] Result<> finish();

 private:
  void serve(Client api);

  const Client* api_;
  std::atomic<bool> stopping_ = false;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Request> waiting_;
  std::size_t unfinished_ = 0;
  Result<> health_;
  std::vector<std::thread> threads_;
};

}  // namespace hosthook::kube
