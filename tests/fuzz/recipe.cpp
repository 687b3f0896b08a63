#include "recipe/recipe.hpp"

#include "cni/config.hpp"
#include "cni/plugin_list.hpp"
#include "manifest/manifest.hpp"
#include "targets.hpp"

namespace hosthook::fuzz {
namespace {

Variables variables(bool paths_only) {
  const auto environment = [](const std::string& name) -> std::optional<std::string> {
    if (name.starts_with('U')) return std::nullopt;
    return name.starts_with('Q') ? "a\"b\\\n${c}" : name.substr(0, name.find('_'));
  };
  return {.bin_dir = HostPath::literal("/bin"),
          .net_dir = HostPath::literal("/net"),
          .kubelet_dir = HostPath::literal("/kubelet"),
          .environment = environment,
          .paths_only = paths_only};
}

Place place_of(const RecipePath& where) {
  check(!where.path.is_root() && where.base.value_or(HostPath{}).contains(where.path),
        "a path is inside its base");
  return {.given = where.path, .path = where.path};
}

/// All that an install would copy from the recipe into its manifest.
Manifest record_of(const Recipe& recipe) {
  Manifest manifest{.name = recipe.name.empty() ? "n" : recipe.name};
  manifest.renames = recipe.renames;
  manifest.chain = recipe.chain;
  manifest.chain_into = recipe.chain_into;
  for (const FileRule& rule : recipe.files) {
    const Content link{.kind = FileType::Symlink,
                       .target = rule.source == FileRule::Source::Symlink ? rule.value : "t"};
    manifest.files[rule.where.path] = {.place = place_of(rule.where), .placed = link};
  }
  for (const GeneratedRule& rule : recipe.generated)
    manifest.generated[rule.where.path] = {.place = place_of(rule.where), .signature = rule.signature};
  for (const SocketRule& rule : recipe.sockets)
    manifest.sockets[rule.where.path] = {.place = place_of(rule.where)};
  manifest.network = recipe.node_claims();
  const Place config = Place::at(HostPath{}) / "c.conflist";
  manifest.chained[config.path] = {.place = config, .entries = recipe.chain};
  return manifest;
}

}  // namespace

bool recipe(const std::string& input) {
  const auto parsed = parse_recipe(input, "r", variables(false));
  const bool adoptable = parse_recipe(input, "r", variables(true)).has_value();
  if (!parsed) {
    check(parsed.error().code == Errc::BadInput && parsed.error().cause.starts_with("line "),
          "a refusal names its line");
    return false;
  }
  check(adoptable || input.find("${") != std::string::npos, "what can be installed can be adopted");

  // A manifest that cannot be read back would stop every later run on the node (rule 10).
  const Manifest record = record_of(*parsed);
  const auto again = parse_manifest(serialize(record));
  check(again && *again == record, "what a recipe says survives in a manifest");

  auto list = cni::PluginList::parse(R"({"name":"n","plugins":[{"type":"first"}]})").value();
  for (const ChainEntry& entry : parsed->chain) {
    if (cni::defect(".conf", entry.json)) continue;  // An install refuses it.
    list.append(entry);
    check(cni::PluginList::parse(list.text()) && list.find_ours({entry}) == list.size() - 1,
          "a chain entry leaves a config valid, and is found there again");
  }
  return true;
}

}  // namespace hosthook::fuzz
