#include "kube/request_pool.hpp"

namespace hosthook::kube {

RequestPool::~RequestPool() {
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void RequestPool::send(Request request) {
  constexpr std::size_t kMostConnections = 8;
  const std::scoped_lock lock{mutex_};
  waiting_.push_back(std::move(request));
  if (++unfinished_ > threads_.size() && threads_.size() < kMostConnections)
    threads_.emplace_back(&RequestPool::serve, this, api_->clone([this] { return stopping_.load(); }));
  changed_.notify_all();
}

Result<> RequestPool::health() const {
  const std::scoped_lock lock{mutex_};
  return health_;
}

Result<> RequestPool::finish() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [this] { return unfinished_ == 0 || !health_; });
  return health_;
}

void RequestPool::serve(Client api) {
  std::unique_lock lock{mutex_};
  for (;;) {
    changed_.wait(lock, [this] { return stopping_ || (health_ && !waiting_.empty()); });
    if (stopping_) return;
    const Request request = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    auto result = request(api);
    lock.lock();
    if (health_) health_ = std::move(result);
    if (--unfinished_ == 0 || !health_) changed_.notify_all();
  }
}

}  // namespace hosthook::kube
