#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include "base/json.hpp"

namespace hosthook::inject {

/// A Kubernetes object in a stream.
struct Object {
  std::size_t piece = 0;
  std::string path;  ///< In its document: empty, or such as `/items/2` in a List.
  Json json;

  [[nodiscard]] std::string kind() const { return string_at(json, "kind"); }
  [[nodiscard]] std::string name() const { return string_at(json, "/metadata/name"); }
  [[nodiscard]] std::string namespace_name() const { return string_at(json, "/metadata/namespace"); }
  [[nodiscard]] const Json& pod() const { return json_at(json, "/spec/template/spec"); }
};

/// Rendered manifests. Each document is checked, and only the few objects that matter are kept.
struct Stream {
  std::vector<std::string_view> pieces;
  std::vector<Object> daemon_sets;
  std::vector<Object> hook_objects;  ///< A hook and its RBAC that are there already.

  /// The pieces point into `text`. An error has no `what`.
  [[nodiscard]] static Result<Stream> read(std::string_view text);
};

}  // namespace hosthook::inject
