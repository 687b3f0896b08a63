#include "cluster/release.hpp"

namespace hosthook::cluster {

Release Release::of(const Json& object) {
  const Json& annotations = json_at(object, "/metadata/annotations");
  // It reads APPLICATION:GROUP/KIND:NAMESPACE/NAME. One that names another object was only copied from that.
  const std::string tracking = string_at(annotations, "argocd.argoproj.io/tracking-id");
  const bool is_own = tracking.ends_with('/' + string_at(object, "/metadata/name"));
  return {.name = string_at(annotations, "meta.helm.sh/release-name"),
          .namespace_name = string_at(annotations, "meta.helm.sh/release-namespace"),
          .application = is_own ? tracking.substr(0, tracking.find(':')) : ""};
}

bool Release::includes(const Release& marked) const {
  if (!marked.name.empty()) return marked.name == name && marked.namespace_name == namespace_name;
  if (marked.application.empty()) return false;
  if (!application.empty()) return marked.application == application;
  // By default a release has its application's name, which may have a namespace and a `_` in front.
  return marked.application.substr(marked.application.find('_') + 1) == name;
}

}  // namespace hosthook::cluster
