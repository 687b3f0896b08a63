#include <algorithm>

#include "cni/addressing.hpp"
#include "cni/config.hpp"
#include "cni/plugin_list.hpp"
#include "targets.hpp"

namespace hosthook::fuzz {
namespace {

void check_needs(const cni::Needs& needs) {
  check(std::ranges::all_of(needs.plugins, is_file_name), "a plugin is a name in the bin dir");
  check(std::ranges::includes(needs.plugins, needs.certain), "a plugin that is surely run is held");
}

void check_addressing(cni::Addressing addressing, const std::string& subnet_file) {
  addressing.read_subnet_file(subnet_file);
  for (const auto& set : addressing.range_sets) {
    for (const cni::AddressRange& range : set)
      check(range.subnet.contains(range.first) && range.first <= range.last, "a range lies in its subnet");
  }
}

/// Rule 6.
void check_edits(cni::PluginList& list) {
  const std::string before = list.text();
  const std::size_t ours = list.size();
  for (std::size_t index = 0; index < ours; ++index) list.replace(index, list.at(index));
  check(list.text() == before, "an entry that is already right is left alone");

  const ChainEntry entry{.type = "ours", .json = R"({"type":"ours"})"};
  list.append({.type = "ours", .json = R"({"type":"ours","old":[1]})"});
  list.replace(ours, entry);
  check(!cni::defect("c.conflist", list.text()), "a config that loaded still loads with our entry");
  check(list.find_ours({entry}) == ours, "our entry is found");
  check(cni::needs_of(list.text()).plugins.contains("ours"), "our entry holds its plugin");
  list.remove(ours);
  check(list.text() == before, "taking our entry out gives back the exact bytes");
}

}  // namespace

bool cni_config(const std::string& input) {
  check_needs(cni::needs_of(input));
  check_needs(cni::needs_of_cache(input));
  for (const cni::Addressing& addressing : cni::addressing_of(input)) check_addressing(addressing, input);
  check(!cni::bears(input, {.plugins = {"a"}, .fields = {{"name", "n"}}}) ||
            cni::needs_of(input).plugins.contains("a"),
        "a config bears a signature only if it calls the plugin");

  auto list = cni::PluginList::parse(input);
  if (list) {
    const auto single = list->unwrap();
    check(!single || cni::PluginList::wrap(*single)->text() == input, "only our own lists are unwrapped");
    check_edits(*list);
  }
  auto wrapped = cni::PluginList::wrap(input);
  if (wrapped) {
    check_edits(*wrapped);
    check(wrapped->unwrap() == input, "unwrapping gives back the exact bytes");
  }
  return list || wrapped;
}

}  // namespace hosthook::fuzz
