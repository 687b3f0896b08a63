#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/runtime_kind.hpp"
#include "base/time.hpp"
#include "cri/wire.hpp"
#include "host/root.hpp"

namespace hosthook::cri {

struct Listing {
  std::vector<Sandbox> sandboxes;  ///< Each with its containers.
  std::vector<Container> strays;   ///< Containers whose sandbox is gone.
};

/// A container runtime, by unary gRPC over its socket. Every call has a connection of its own, so that any
/// number of threads may share this, and because curl 7.88 cannot reuse one.
class Runtime {
 public:
  /// Empty if no socket is there, or if its server offers no CRI, as Docker's own containerd does not.
  /// A socket that nobody listens on is an error with `ECONNREFUSED`.
  [[nodiscard]] static Result<std::optional<Runtime>> connect(const Root& root, const HostPath& socket,
                                                              Duration timeout);

  [[nodiscard]] const HostPath& socket() const { return socket_; }
  [[nodiscard]] RuntimeKind kind() const { return kind_; }

  [[nodiscard]] Result<Listing> list(Duration timeout) const;
  /// What it says is wrong with its CNI config; empty if nothing is.
  [[nodiscard]] Result<std::string> network_fault(Duration timeout) const;
  /// Only containerd says.
  [[nodiscard]] Result<std::optional<CniSettings>> cni_settings(Duration timeout) const;

  /// Gives the sandboxes' containers `grace` to exit, all together. Then stops and removes each sandbox, with
  /// retries, and tells how that went. Like `remove` below, it succeeds for one that is already gone.
  [[nodiscard]] std::vector<Result<>> remove(const std::vector<Sandbox>& sandboxes, Duration grace,
                                             const Deadline& deadline) const;
  [[nodiscard]] Result<> remove(const Container& container, const Deadline& deadline) const;

 private:
  Runtime(HostPath socket, std::shared_ptr<const Fd> file)
      : socket_{std::move(socket)}, file_{std::move(file)} {}

  /// gRPC's NotFound and Unimplemented are errors with `ENOENT` and `ENOSYS`.
  [[nodiscard]] Result<std::string> call(const char* method, const std::string& request,
                                         Duration timeout) const;
  template <class Reader>
  [[nodiscard]] auto ask(const char* method, const std::string& request, Reader reader,
                         Duration timeout) const;
  [[nodiscard]] Result<> tell(const char* method, const std::string& request, const Deadline& deadline) const;
  void stop_containers(const std::vector<Sandbox>& sandboxes, Duration grace, const Deadline& deadline) const;
  [[nodiscard]] Result<> take_down(const Sandbox& sandbox, const Deadline& deadline) const;
  [[nodiscard]] Result<> forget(const Sandbox& sandbox, const Deadline& deadline) const;

  HostPath socket_;
  std::shared_ptr<const Fd> file_;
  std::string version_;
  RuntimeKind kind_ = RuntimeKind::Unknown;
};

}  // namespace hosthook::cri
