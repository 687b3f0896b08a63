#include "inject/inject.hpp"

#include <algorithm>
#include <map>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "inject/chart.hpp"
#include "inject/document.hpp"
#include "inject/installations.hpp"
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
Result<> add_items(const Object& set, const char* key, const std::string& items,
                   std::vector<Insertion>& insertions) {
  const Json wanted = TRY(Document::parse(items)).root().json();
  std::size_t present = 0;
  std::size_t equal = 0;
  for (const Json& item : wanted) {
    const Json* found = named(json_at(set.pod(), key), string_at(item, "name"));
    if (found != nullptr) ++present;
    if (found != nullptr && *found == item) ++equal;
  }
  if (equal == wanted.size()) return {};
  if (present > 0) return already_there(set);
  insertions.push_back({.map = set.path + "/spec/template/spec", .key = key, .items = items});
  return {};
}

Result<> add_installer(const Object& set, const Rendered& rendered, const Json& pull_secrets,
                       std::vector<Insertion>& insertions) {
  TRY(add_items(set, "initContainers", rendered.containers, insertions));
  TRY(add_items(set, "volumes", rendered.volumes, insertions));
  std::string missing;
  for (const Json& secret : pull_secrets) {
    if (named(json_at(set.pod(), "imagePullSecrets"), string_at(secret, "name")) == nullptr)
      missing += (missing.empty() ? "- " : "\n- ") + as_yaml(secret);
  }
  return add_items(set, "imagePullSecrets", missing, insertions);
}

/// The hooks to append: all of them, or none if just those are there.
Result<std::string> missing_hooks(const Stream& stream, const std::string& hooks) {
  if (stream.ours.empty() || hooks.empty()) return hooks;
  const std::vector<Object> wanted = TRY(Stream::read(hooks)).ours;
  for (const Object& object : stream.ours) {
    if (wanted.size() != stream.ours.size() || std::ranges::count(wanted, object.json, &Object::json) == 0)
      return already_there(object);
  }
  return "";
}

}  // namespace

Result<Injected> inject(std::string_view manifests, const Request& request) {
  const Json values = TRY(values_for(request));
  auto stream = Stream::read(manifests);
  if (!stream)
    return fail(Errc::BadInput, "cannot read the manifests", stream.error().cause, stream.error().remedy);

  Injected injected;
  std::map<std::size_t, std::vector<Insertion>> insertions;  // By piece.
  std::string hooks;
  for (const Installation& each : TRY(find_installations(*stream, request, values, injected))) {
    const Rendered rendered = render_chart(each.values, each.in, each.home);
    for (const Object* set : each.daemon_sets)
      TRY(add_installer(*set, rendered, values["imagePullSecrets"], insertions[set->piece]));
    hooks += rendered.objects;
  }
  hooks = TRY(missing_hooks(*stream, hooks));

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
