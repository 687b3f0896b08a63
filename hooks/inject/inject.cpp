#include "inject/inject.hpp"

#include <algorithm>
#include <map>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "base/yaml_text.hpp"
#include "inject/document.hpp"
#include "inject/installations.hpp"
#include "inject/objects.hpp"
#include "inject/splice.hpp"
#include "inject/values.hpp"

namespace hosthook::inject {
namespace {

Failure already_there(const Object& object) {
  return fail(Errc::BadInput,
              fmt::format("cannot add hosthook beside the {} {}", object.kind(), object.name()),
              "it has hosthook already, with other settings",
              "inject into the chart's own output; a chart that depends on hosthook needs no injecting");
}

const Json* named(const Json& list, const std::string& name) {
  const auto found =
      std::ranges::find_if(list, [&](const Json& each) { return string_at(each, "name") == name; });
  return found != list.end() ? &*found : nullptr;
}

/// Adds the items to one of a pod's lists, unless just those are there.
Result<> add_items(const Object& set, const char* key, const Json& wanted,
                   std::vector<Insertion>& insertions) {
  std::size_t present = 0;
  std::size_t equal = 0;
  for (const Json& item : wanted) {
    const Json* found = named(json_at(set.pod(), key), string_at(item, "name"));
    if (found != nullptr) ++present;
    if (found != nullptr && same_value(*found, item)) ++equal;
  }
  if (equal == wanted.size()) return {};
  if (present > 0) return already_there(set);
  insertions.push_back({.map = set.path + "/spec/template/spec", .key = key, .items = wanted});
  return {};
}

/// `pull_secrets` are those that the user gave. One DaemonSet does not get those of another.
Result<> add_installer(const Object& set, const Installation& installation, const Json& pull_secrets,
                       std::vector<Insertion>& insertions) {
  TRY(add_items(set, "initContainers", installer_containers(installation), insertions));
  TRY(add_items(set, "volumes", installer_volumes(installation), insertions));
  Json missing = Json::array();
  for (const Json& secret : pull_secrets) {
    if (named(json_at(set.pod(), "imagePullSecrets"), string_at(secret, "name")) == nullptr)
      missing.push_back(secret);
  }
  return add_items(set, "imagePullSecrets", missing, insertions);
}

/// The documents to append: one for each wanted object, or none if just those objects are there.
Result<std::string> missing_hooks(const Stream& stream, const std::vector<Json>& wanted) {
  std::string documents;
  if (stream.hook_objects.empty() || wanted.empty()) {
    for (const Json& object : wanted) documents += "---\n" + block_yaml(object) + '\n';
    return documents;
  }
  for (const Object& object : stream.hook_objects) {
    const auto is_same = [&](const Json& each) { return same_value(each, object.json); };
    if (wanted.size() != stream.hook_objects.size() || std::ranges::none_of(wanted, is_same))
      return already_there(object);
  }
  return documents;
}

}  // namespace

Result<Injected> inject(std::string_view manifests, const Request& request) {
  const Json values = TRY(values_for(request));
  auto stream = Stream::read(manifests);
  if (!stream)
    return fail(Errc::BadInput, "cannot read the manifests", stream.error().cause, stream.error().remedy);

  Injected injected;
  std::map<std::size_t, std::vector<Insertion>> insertions;  // By piece.
  std::vector<Json> hook_objects;
  for (const Installation& installation : TRY(find_installations(*stream, request, values, injected))) {
    for (const Object* set : installation.daemon_sets)
      TRY(add_installer(*set, installation, values["imagePullSecrets"], insertions[set->piece]));
    if (!installation.has_hook) continue;
    std::ranges::move(hook_rbac(installation), std::back_inserter(hook_objects));
    hook_objects.push_back(hook_notice(installation));
    hook_objects.push_back(hook_job(installation));
  }
  std::string hooks = TRY(missing_hooks(*stream, hook_objects));

  std::string& output = injected.manifests;
  for (std::size_t index = 0; index < stream->pieces.size(); ++index) {
    const std::string_view piece = stream->pieces[index];
    const auto found = insertions.find(index);
    if (found == insertions.end() || found->second.empty()) {
      output += piece;
    } else if (const auto spliced = splice(piece, found->second)) {
      output += *spliced;
    } else {
      return fail(
          Errc::BadInput,
          fmt::format("cannot edit the DaemonSet in the document at line {}", line_of(manifests, piece)),
          spliced.error().cause, spliced.error().remedy);
    }
  }
  if (!hooks.empty() && !output.ends_with('\n')) hooks.insert(0, "\n");
  if (manifests.substr(0, manifests.find('\n')).ends_with('\r')) boost::replace_all(hooks, "\n", "\r\n");
  output += hooks;
  return injected;
}

}  // namespace hosthook::inject
