#include "observe/payload.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/limits.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"
#include "cni/config.hpp"
#include "host/local.hpp"
#include "kube/service_account.hpp"
#include "observe/sources.hpp"
#include "recipe/built_in.hpp"
#include "recipe/trimming.hpp"

namespace hosthook {
namespace {

/// The text alone would miss what its variables and sources bring in.
std::string hash_of(const Payload& payload) {
  Sha256 sum;
  sum.add(payload.text);
  for (std::size_t rule = 0; rule < payload.items.size(); ++rule) {
    const bool has_token = payload.recipe.files[rule].source == FileRule::Source::Kubeconfig;
    for (const Payload::Item& item : payload.items[rule]) {
      const Content& content = item.image->content;
      sum.add(fmt::format("{}/{} {} {} {}\n", payload.recipe.files[rule].where.path.str(),
                          fmt::join(item.names, "/"), has_token ? "" : content.sha256, content.target,
                          has_token ? 0 : content.mode));
    }
  }
  for (const ChainEntry& entry : payload.recipe.chain) sum.add(entry.json);
  for (const GeneratedRule& rule : payload.recipe.generated) sum.add(rule.where.path.str());
  return sum.finish();
}

/// Makes the kubeconfigs anew, with the service account's current token.
Result<> renew_kubeconfigs(Payload& payload) {
  for (std::size_t index = 0; index < payload.items.size(); ++index) {
    const FileRule& rule = payload.recipe.files[index];
    if (rule.source != FileRule::Source::Kubeconfig) continue;
    const auto account = kube::ServiceAccount::read();
    if (!account) return error_at(rule.where.line, account.error().cause, account.error().remedy);
    const std::string text = account->kubeconfig();
    payload.items[index] = {
        {.image = Image{.content = Content::of_text(text, rule.mode.value_or(0600)), .source = text}}};
  }
  return {};
}

Result<> gather(Payload& payload, bool paths_only) {
  std::size_t count = 0;
  for (const FileRule& rule : payload.recipe.files) {
    payload.items.push_back(TRY(list_items(rule, payload.recipe.origin, paths_only)));
    count += payload.items.back().size();
    if (count > limits::kPaths) {
      return error_at(rule.where.line, fmt::format("the recipe places over {} paths", limits::kPaths));
    }
  }
  if (paths_only) return {};
  for (const ChainEntry& entry : payload.recipe.chain) {
    if (const auto why = cni::defect(".conf", entry.json))
      return fail(Errc::BadInput, {},
                  fmt::format("runtimes would refuse a config that chains {}: {}", entry.type, *why));
  }
  TRY(read_sources(payload));
  payload.hash = hash_of(payload);
  return renew_kubeconfigs(payload);
}

bool has_writable_mount(const Root& root, const HostPath& path) {
  const auto resolved = root.resolve(path);
  if (!resolved || !root.is_mounted_in(resolved->deepest).value_or(false)) return false;
  const auto dir = root.open(Place::at(resolved->deepest));
  return dir && *dir && !(*dir)->read_only();
}

}  // namespace

Renewal renew(Payload& payload, const NodeDirs& dirs) {
  Renewal renewal = follow_sources(payload, dirs);
  if (const auto renewed = renew_kubeconfigs(payload); !renewed)
    renewal.problems.push_back(renewed.error().cause);
  payload.hash = hash_of(payload);
  return renewal;
}

bool has_narrow_mounts(const Node& node) {
  const auto is_there = [&](const char* path) {
    return node.root.kind_of(HostPath::literal(path)).value_or(FileType::Special).has_value();
  };
  if (node.has_only_mounts) return true;
  return node.root.is_mount_point(node.dirs.state.top.path).value_or(false) && !is_there("/proc") &&
         !is_there("/etc/passwd");
}

Variables variables_of(const NodeDirs& dirs) {
  return {.bin_dir = dirs.bin.given,
          .net_dir = dirs.net.given,
          .kubelet_dir = dirs.kubelet.given,
          .environment = local::environment};
}

Result<std::string> read_recipe(const std::string& source) {
  const auto or_built_in = [](const std::string& text) {
    const auto built_in = built_in_texts().find(text);
    return built_in != built_in_texts().end() ? std::string{built_in->second} : text;
  };
  if (built_in_texts().contains(source)) return or_built_in(source);
  if (source.starts_with(kFromEnvironment)) {
    const auto text = local::environment(source.substr(kFromEnvironment.size()));
    if (!text) return recipe_error(source, {.cause = "that environment variable is not set"});
    if (is_installation_name(*text) && !built_in_texts().contains(*text)) return no_built_in_recipe(*text);
    return or_built_in(*text);
  }
  auto text = local::read(source, limits::kRecipeBytes);
  return text ? text
              : recipe_error(source, {.cause = text.error().cause,
                                      .remedy = "give a file, or a name that hosthook recipes lists"});
}

Result<Payload> load_payload(const std::string& recipe_path, const Node& node, bool paths_only) {
  const std::string text = TRY(read_recipe(recipe_path));
  Payload payload = TRY(make_payload(text, recipe_path, node.dirs, paths_only));
  if (has_narrow_mounts(node))
    leave_unmounted(payload.recipe, [&](const HostPath& dir) { return has_writable_mount(node.root, dir); });
  return payload;
}

Result<Payload> make_payload(const std::string& text, const std::string& origin, const NodeDirs& dirs,
                             bool paths_only) {
  Variables variables = variables_of(dirs);
  variables.paths_only = paths_only;
  Payload payload{.text = text};
  payload.recipe = TRY(parse_recipe(text, origin, variables));
  if (const auto gathered = gather(payload, paths_only); !gathered)
    return recipe_error(origin, gathered.error());
  return payload;
}

Result<Payload> payload_of(Recipe recipe) {
  Payload payload{.recipe = std::move(recipe)};
  const auto gathered = gather(payload, false);
  return gathered ? Result<Payload>{std::move(payload)}
                  : recipe_error(payload.recipe.origin, gathered.error());
}

}  // namespace hosthook
