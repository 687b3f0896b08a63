#include "inject/object_parts.hpp"

#include "cluster/worker.hpp"

namespace hosthook::inject {

std::string hook_name(const Installation& installation) {
  return cluster::slug(installation.name()) + "-hosthook";
}

Json labels_of(const Installation& installation) {
  return {{"app.kubernetes.io/name", "hosthook"},
          {"app.kubernetes.io/instance", cluster::slug(installation.name())},
          {"app.kubernetes.io/version", HOSTHOOK_VERSION}};
}

std::string image_of(const Installation& installation) {
  const Json& given = json_at(installation.values, "/image/tag");
  std::string tag = string_at(installation.values, "/image/tag");
  if (given.is_number() && given != 0) tag = dump_json(given);  // Helm takes a 0 for no tag.
  return string_at(installation.values, "/image/repository") + ':' + (tag.empty() ? HOSTHOOK_VERSION : tag);
}

Json variable(const char* name, const std::string& value) {
  return {{"name", name}, {"value", cluster::escape_for_kubelet(value)}};
}

}  // namespace hosthook::inject
