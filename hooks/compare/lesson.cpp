#include "compare/lesson.hpp"

#include <algorithm>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/yaml_text.hpp"

namespace hosthook::compare {
namespace {

constexpr std::size_t kMostComments = 200;
constexpr std::size_t kMostNodeNames = 3;

std::string recipe_path(const NodeState& state, const HostPath& path) {
  const auto literal = [](const std::string& text) { return boost::replace_all_copy(text, "${", "$${"); };
  for (const auto& [dir, variable] :
       {std::pair{state.bin_dir, "${hostCNIBinDir}"}, std::pair{state.net_dir, "${hostCNINetDir}"},
        std::pair{state.kubelet_dir, "${kubeletDir}"}}) {
    if (dir.contains(path)) return variable + literal(path.str().substr(dir.str().size()));
  }
  return literal(path.str());
}

}  // namespace

void Lesson::claim(std::string list, const Json& entry, std::string label) {
  entries.emplace(Entry{.list = std::move(list), .json = dump_json(entry)}, std::move(label));
}

void Lesson::claim_file(const NodeState& state, const HostPath& path, const Json& signature,
                        const std::string& node_name) {
  // A backslash may stand for a byte that is not UTF-8.
  if (path.str().find_first_of("*\\") != std::string::npos)
    return leave_out(path.str(), "no pattern can name just this path");
  const HostPath pattern =
      node_name.empty() ? path : path.parent() / boost::replace_all_copy(path.name(), node_name, "*");
  Json entry{{"path", recipe_path(state, pattern)}};
  if (!signature.empty()) entry.update(signature);
  const Item* item = state.find({.kind = kFile, .name = path.str()});
  const bool is_socket =
      item != nullptr && (item->fact("type") == "socket" || item->fact("type") == "special");
  claim(is_socket ? "/sockets" : "/generated", entry, path.str());
}

void Lesson::leave_out(const std::string& label, const std::string& why) {
  left_out.insert(fmt::format("{}: {}.", label, why));
}

void Lesson::note_gap(const std::string& label, const std::string& why) {
  leave_out(label, "it is unknown (" + why + ')');
  has_gaps = true;
}

bool Lesson::claims_below(const HostPath& dir) const {
  return std::ranges::any_of(entries, [&](const auto& entry) {
    return entry.second.starts_with('/') && dir.contains(HostPath{}.follow(entry.second));
  });
}

Lesson common_lesson(const std::map<std::string, Lesson>& by_node) {
  Lesson common;
  std::map<Lesson::Entry, std::vector<std::string>> nodes_with;
  for (const auto& [node, lesson] : by_node) {
    for (const auto& [entry, label] : lesson.entries) nodes_with[entry].push_back(node);
    common.entries.insert(lesson.entries.begin(), lesson.entries.end());
    common.left_out.insert(lesson.left_out.begin(), lesson.left_out.end());
    common.has_gaps = common.has_gaps || lesson.has_gaps;
  }
  for (const auto& [entry, nodes] : nodes_with) {
    if (nodes.size() == by_node.size()) continue;
    common.leave_out(common.entries.at(entry), "it was found only on " + some_of(nodes, kMostNodeNames));
    common.entries.erase(entry);
  }
  return common;
}

Result<std::string> recipe_text(const Lesson& lesson, const std::string& name) {
  Json recipe{{"apiVersion", "hosthook/v1"}, {"name", name}};
  for (const auto& [entry, label] : lesson.entries)
    recipe[Json::json_pointer{entry.list}].push_back(Json::parse(entry.json));
  std::string text = fmt::format(
      "# What hosthook has learnt of {0}. Read it before you use it. On one node:\n"
      "#   hosthook uninstall {0} --adopt --recipe THIS_FILE --dry-run\n"
      "# On a cluster:\n"
      "#   hosthook cluster uninstall {0} --adopt --recipe THIS_FILE --image IMAGE --dry-run\n{1}\n",
      name, block_yaml(recipe));
  if (lesson.entries.empty()) text += "# Nothing was found that a recipe can claim.\n";
  if (!lesson.left_out.empty()) text += "\n# Left out:\n";
  std::size_t comments = 0;
  for (const std::string& sentence : lesson.left_out) {
    if (comments++ < kMostComments) text += fmt::format("# - {}\n", printable(sentence));
  }
  if (comments > kMostComments)
    text += fmt::format("# - {} more, which diff lists.\n", comments - kMostComments);
  if (text.size() <= limits::kRecipeBytes) return text;
  return fail(Errc::BadInput, "cannot write a recipe",
              fmt::format("{} entries are more than a recipe can hold", lesson.entries.size()),
              "take the snapshots with fewer or smaller --path directories");
}

}  // namespace hosthook::compare
