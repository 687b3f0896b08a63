#pragma once

#include <string>

#include "inject/installations.hpp"

/// What several of our objects have in common, as in the chart's _helpers.tpl.
namespace hosthook::inject {

/// The name of the hook's Job, ServiceAccount and Role.
[[nodiscard]] std::string hook_name(const Installation& installation);
[[nodiscard]] Json labels_of(const Installation& installation);
[[nodiscard]] std::string image_of(const Installation& installation);

/// An entry of a container's `env`, which the kubelet will pass on as it is.
[[nodiscard]] Json variable(const char* name, const std::string& value);

}  // namespace hosthook::inject
