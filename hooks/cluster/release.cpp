#include "cluster/release.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "cluster/pod_mounts.hpp"
#include "cluster/worker_recipe.hpp"
#include "recipe/built_in.hpp"

namespace hosthook::cluster {
namespace {

/// A chart usually puts its release's name before the product's.
bool is_named_for(const WriterNames& product, const std::string& name) {
  return std::ranges::any_of(product.daemon_sets,
                             [&](const std::string& each) { return ('-' + name).ends_with('-' + each); });
}

/// The program may be the command itself, or a word of a shell's script.
bool starts_a_program_of(const WriterNames& product, const Json& pod) {
  std::string words;
  for (const Json& container : json_at(pod, "containers"))
    words += dump_json(json_at(container, "command")) + dump_json(json_at(container, "args"));
  const auto separates = [](char c) { return std::string_view{"\"/ ;\\"}.find(c) != std::string_view::npos; };
  std::ranges::replace_if(words, separates, ' ');
  return std::ranges::any_of(product.processes, [&](const std::string& program) {
    return words.find(' ' + program + ' ') != std::string::npos;
  });
}

/// Several products have an installer of the same name, so the DaemonSet's own name counts first.
bool is_of_product(const WriterNames& product, const std::string& daemon_set, const Json& pod) {
  if (is_named_for(product, daemon_set)) return true;
  const auto is_anothers = [&](const auto& built_in) {
    const WriterNames other = recipe_for({}, std::string{built_in.second}, built_in.first).value().writers;
    return is_named_for(other, daemon_set) &&
           other.running_among({product.processes.begin(), product.processes.end()});
  };
  return starts_a_program_of(product, pod) && std::ranges::none_of(built_in_texts(), is_anothers);
}

bool runs_nowhere(const Json& set) {
  const Json& status = json_at(set, "status");
  return status.contains("observedGeneration") && json_at(status, "desiredNumberScheduled") == 0 &&
         json_at(status, "numberMisscheduled") == 0;
}

}  // namespace

Release Release::of(const Json& object) {
  const Json& annotations = json_at(object, "/metadata/annotations");
  return {.name = string_at(annotations, "meta.helm.sh/release-name"),
          .namespace_name = string_at(annotations, "meta.helm.sh/release-namespace")};
}

Result<std::vector<std::string>> outside_writers(Session& session, const WriterNames& product,
                                                 const Release& release,
                                                 const std::vector<WriterSet>& own_writers) {
  const auto name_if_outside = [&](const Json& set) -> std::optional<std::string> {
    const std::string name = string_at(set, "/metadata/name");
    const Json& pod = json_at(set, "/spec/template/spec");
    const std::string namespace_name = string_at(set, "/metadata/namespace");
    // A hook stops nothing in another namespace. Where `inject` has been, that has a hook of its own.
    const bool has_a_hook = namespace_name == session.options.namespace_name ||
                            std::ranges::any_of(json_at(pod, "initContainers"), [](const Json& container) {
                              return string_at(container, "/command/0") == "/hosthook";
                            });
    const bool inside =
        (Release::of(set) == release && has_a_hook) ||
        std::ranges::count(own_writers, string_at(set, "/metadata/uid"), &WriterSet::uid) != 0;
    const PodMounts mounts = PodMounts::of(pod);
    if (inside || runs_nowhere(set) || mounts.writable.empty()) return std::nullopt;
    if (!is_of_product(product, name, pod)) return std::nullopt;
    return namespace_name + '/' + name +
           (Release::of(set) == release ? " (the release's, but in another namespace)" : "");
  };
  return session.api.collect<std::string>(Session::apps("daemonsets", ""), {}, name_if_outside);
}

Result<bool> has_a_pod_on(Session& session, const std::string& product, const std::string& node) {
  const auto text = built_in_texts().find(product);
  if (text == built_in_texts().end()) return no_built_in_recipe(product);
  const WriterNames writers = TRY(recipe_for({}, std::string{text->second}, product)).writers;
  bool found = false;
  const auto visit = [&](const Json& pod) {
    const Json& spec = json_at(pod, "spec");
    // A DaemonSet's pod that waits for room names its node only in its affinity.
    const bool is_for_node = string_at(spec, "nodeName") == node ||
                             dump_json(json_at(spec, "affinity")).find(dump_json(node)) != std::string::npos;
    found = found ||
            (is_for_node && is_of_product(writers, string_at(pod, "/metadata/ownerReferences/0/name"), spec));
  };
  for (const std::string& bound_to : {node, std::string{}})
    TRY(session.api.list({.plural = "pods"}, {.fields = "spec.nodeName=" + bound_to}, visit, [] {}));
  return found;
}

}  // namespace hosthook::cluster
