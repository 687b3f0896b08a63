#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/object.hpp"
#include "base/result.hpp"

/// CRI's messages, and the gRPC frame around each. v1 and v1alpha2 have the same fields in all of them.
namespace hosthook::cri {

struct Container {
  std::string id;
  std::string sandbox;
  std::string name;
  bool running = false;

  [[nodiscard]] Object object() const { return {.kind = "container", .name = name + ' ' + id}; }
};

struct Sandbox {
  std::string id;
  std::string pod;  ///< NAMESPACE/NAME.
  bool ready = false;
  bool host_network = false;  ///< False also if the runtime would not say.
  std::vector<Container> containers;

  [[nodiscard]] Object object() const { return {.kind = "sandbox", .name = pod + ' ' + id}; }
};

/// How a running containerd uses CNI.
struct CniSettings {
  std::vector<std::string> bin_dirs;  ///< At least one. They are absolute, and so is the net dir.
  std::string net_dir;
  std::size_t configs_loaded = 1;
  bool internal_loopback = false;
};

[[nodiscard]] std::string frame(std::string_view message);
/// The one message in a reply's body. Errors here have only their `cause`.
[[nodiscard]] Result<std::string> unframe(std::string_view body);

/// A request whose first field is an id, and whose second, unless zero, is a number.
[[nodiscard]] std::string request_for(const std::string& id, long number = 0);

[[nodiscard]] std::string request_for_verbose_status();

[[nodiscard]] Result<std::string> read_runtime_name(std::string_view version);
/// What the runtime says is wrong with its CNI config; empty if nothing is.
[[nodiscard]] Result<std::string> read_network_fault(std::string_view status);
/// Empty if the reply does not say.
[[nodiscard]] Result<std::optional<CniSettings>> read_cni_settings(std::string_view verbose_status);
[[nodiscard]] Result<std::vector<Sandbox>> read_sandboxes(std::string_view list);
[[nodiscard]] Result<std::vector<Container>> read_containers(std::string_view list);
[[nodiscard]] Result<bool> read_host_network(std::string_view sandbox_status);

}  // namespace hosthook::cri
