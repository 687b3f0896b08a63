#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "kube/client.hpp"

namespace hosthook::kube {

/// Keeps up with the objects that a selector matches, on a thread of its own: one list and one watch, however
/// many there are.
///
/// Of each object it keeps only `Item::of(object)`, filed under that item's `group()`. Reading fails once the
/// watch has, since what it knows is then out of date.
template <class Item>
class Mirror {
 public:
  Mirror(const Client& api, Resource resource, std::string selector)
      : api_{api.clone([this] { return stopping_.load(); })},
        resource_{std::move(resource)},
        query_{.labels = std::move(selector)} {}
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;
  ~Mirror() {
    stopping_ = true;
    if (thread_.joinable()) thread_.join();
  }

  [[nodiscard]] const Resource& resource() const { return resource_; }

  /// Lists, then starts watching.
  [[nodiscard]] Result<> start() {
    std::string version = TRY(relist());
    thread_ = std::thread{[this, version = std::move(version)] {
      auto ended = follow(version);
      const std::scoped_lock lock{mutex_};
      health_ = std::move(ended);
      changed_ = true;
    }};
    return {};
  }

  [[nodiscard]] Result<std::vector<Item>> in(const std::string& group) const {
    const std::scoped_lock lock{mutex_};
    if (!health_) return Failure{health_.error()};
    std::vector<Item> found;
    for (auto at = items_.lower_bound({group, ""}); at != items_.end() && at->first.first == group; ++at)
      found.push_back(at->second);
    return found;
  }

  [[nodiscard]] Result<std::vector<Item>> all() const {
    const std::scoped_lock lock{mutex_};
    if (!health_) return Failure{health_.error()};
    std::vector<Item> found;
    for (const auto& [key, item] : items_) found.push_back(item);
    return found;
  }

  /// Before `start`, this has it keep the last state of each deleted object until `take_deleted`.
  void keep_deleted() { keeps_deleted_ = true; }
  [[nodiscard]] std::vector<Item> take_deleted() {
    const std::scoped_lock lock{mutex_};
    return std::exchange(deleted_, {});
  }

  /// Whether anything has changed since the last call.
  [[nodiscard]] bool take_news() { return changed_.exchange(false); }

 private:
  using Items = std::map<std::pair<std::string, std::string>, Item>;  ///< By group and uid.

  static Items::value_type entry_for(const Json& object) {
    Item item = Item::of(object);
    return {{item.group(), string_at(object, "/metadata/uid")}, std::move(item)};
  }

  Result<std::string> relist() {
    Items fresh;
    const auto add = [&](const Json& object) { fresh.insert(entry_for(object)); };
    std::string version = TRY(api_.list(resource_, query_, add, [&] { fresh.clear(); }));
    const std::scoped_lock lock{mutex_};
    items_ = std::move(fresh);
    changed_ = true;
    return version;
  }

  Result<> follow(std::string version) {
    const auto update = [this](const Json& object, bool deleted) {
      auto entry = entry_for(object);
      const std::scoped_lock lock{mutex_};
      items_.erase(entry.first);
      if (!deleted) {
        items_.insert(std::move(entry));
      } else if (keeps_deleted_) {
        deleted_.push_back(std::move(entry.second));
      }
      changed_ = true;
    };
    for (;;) {
      TRY(api_.watch(resource_, query_, version, update));
      version = TRY(relist());
    }
  }

  std::atomic<bool> stopping_ = false;
  std::atomic<bool> changed_ = false;
  Client api_;
  Resource resource_;
  Query query_;
  mutable std::mutex mutex_;
  Items items_;
  bool keeps_deleted_ = false;
  std::vector<Item> deleted_;
  Result<> health_;
  std::thread thread_;
};

}  // namespace hosthook::kube
