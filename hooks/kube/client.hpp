#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "kube/credentials.hpp"

namespace hosthook::kube {

/// A kind of object in one namespace, or across the cluster if `in` is empty.
struct Resource {
  std::string group;  ///< Empty for the core group. Every group that we use is at v1.
  std::string plural;
  std::string namespace_name;  ///< Empty for all namespaces, and for a resource that has none.

  [[nodiscard]] std::string path(const std::string& name = {}) const;
};

struct Query {
  std::string labels;
  std::string fields;  ///< Only a list takes these.
  bool metadata_only = false;
};

struct Deletion {
  std::string uid;  ///< Guards against another object with the same name.
  const char* propagation = "Background";
  std::optional<int> grace_seconds;  ///< If not the object's own.
};

/// The Kubernetes API. It waits out `Retry-After` and short outages, and never past its deadline.
/// For one thread; `clone` gives another thread its own connection.
class Client {
 public:
  Client(Config config, Deadline deadline);
  [[nodiscard]] Client clone(std::function<bool()> cancelled) const;

  /// Empty if there is no such object.
  [[nodiscard]] Result<std::optional<Json>> get(const Resource& resource, const std::string& name);
  /// Visits a page at a time, and returns the version to watch from. If the server makes it start over,
  /// it calls `reset` first.
  [[nodiscard]] Result<std::string> list(const Resource& resource, const Query& query,
                                         const std::function<void(const Json&)>& visit,
                                         const std::function<void()>& reset);
  /// Visits changes from `version` on, resuming after any disconnection. It succeeds when the server no
  /// longer has that history, and the caller must list again.
  [[nodiscard]] Result<> watch(const Resource& resource, const Query& query, std::string version,
                               const std::function<void(const Json& object, bool deleted)>& visit);

  /// What `convert` makes of each listed object, leaving out the empty results.
  template <class T, class Convert>
  [[nodiscard]] Result<std::vector<T>> collect(const Resource& resource, const Query& query,
                                               Convert convert) {
    std::vector<T> items;
    const auto visit = [&](const Json& object) {
      if (std::optional<T> item = convert(object)) items.push_back(*std::move(item));
    };
    TRY(list(resource, query, visit, [&] { items.clear(); }));
    return items;
  }

  /// Our names are unique to a run, so one that is taken is our own, from a request that was retried.
  [[nodiscard]] Result<Json> create(const Resource& resource, const Json& object, bool dry_run = false);
  /// Creates or replaces, by server-side apply.
  [[nodiscard]] Result<> apply(const Resource& resource, const Json& object);
  /// These two succeed if the object is gone.
  [[nodiscard]] Result<> patch(const Resource& resource, const std::string& name, const Json& strategic,
                               const char* subresource = "");
  [[nodiscard]] Result<> remove(const Resource& resource, const std::string& name, const Deletion& how = {});
  [[nodiscard]] Result<std::string> log_of(const std::string& namespace_name, const std::string& pod);
  [[nodiscard]] Result<bool> may(const std::string& verb, const Resource& resource,
                                 const std::string& name = {});
  /// Whether the cluster has this kind of object. Anyone may ask that, also without the right to list it.
  [[nodiscard]] Result<bool> serves(const Resource& resource);
  /// False if the server rejects the credential twice. It does not wait for a server that is away.
  [[nodiscard]] Result<bool> is_accepted();

 private:
  Client(std::shared_ptr<Credentials> credentials, Deadline deadline, std::function<bool()> cancelled);

  /// Succeeds with any status that trying again would not change.
  [[nodiscard]] Result<http::Response> send(const http::Request& request);
  [[nodiscard]] Result<http::Response> send_once(http::Request request);
  /// Succeeds with a 2xx or one of `also`.
  [[nodiscard]] Result<http::Response> expect(const std::string& what, const http::Request& request,
                                              const std::vector<long>& also);
  [[nodiscard]] bool pause(Duration length) const;

  std::shared_ptr<Credentials> credentials_;
  Deadline deadline_;
  std::function<bool()> cancelled_;
  http::Client http_;
  bool answered_ = false;
};

}  // namespace hosthook::kube
