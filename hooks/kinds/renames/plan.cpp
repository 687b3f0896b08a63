#include "kinds/renames/plan.hpp"

#include <algorithm>

#include "cni/plugin_list.hpp"
#include "kinds/generated/plan_age.hpp"
#include "plan/advice.hpp"

namespace hosthook {
namespace {

/// The name may be free only because this draft removes what has it now.
Warrant warrant_for_free_name(const Draft& draft, const Place& place) {
  const auto removal = draft.edits.find(place.path);
  return removal != draft.edits.end() ? removal->second.warrant : Warrant::nothing_there();
}

/// True for the name of a single-plugin config that chaining has turned into a list, and that it will get
/// back.
bool stands_as_a_list(const Draft& draft, const HostPath& path) {
  return std::ranges::any_of(draft.after, [&](const auto& item) {
    const auto list = item.second.chained.find(path.parent() / cni::list_name_for(path.name()));
    return list != item.second.chained.end() && list->second.converted_from == path.name() &&
           draft.exists_after(list->first);
  });
}

void undo_renames(FinalDraft& draft, const Place& net_dir, bool product_was_here) {
  for (const auto& [suffix, only_if_no_config] : draft.mine_after().renames) {
    const bool emptied =
        product_was_here && draft.configs_after(net_dir).map(&std::vector<Place>::empty).value_or(false);
    if (only_if_no_config && !emptied) continue;
    for (const RenamedConfig& config : renamed_configs(draft, net_dir, suffix)) {
      config.obstacle.empty() ? rename_back(draft, config)
                              : draft.say(Verdict::Kept, config.now, "not renamed back: " + config.obstacle);
    }
  }
}

}  // namespace

std::vector<RenamedConfig> renamed_configs(const FinalDraft& draft, const Place& net_dir,
                                           const std::string& suffix) {
  std::vector<RenamedConfig> found;
  for (const std::string& name :
       draft.survey->disk.listings.at(net_dir.path).value_or(std::vector<std::string>{})) {
    const std::string former = name.substr(0, name.size() - std::min(name.size(), suffix.size()));
    const HostPath path = net_dir.path / name;
    if (!name.ends_with(suffix) || !cni::is_config_name(former) || !draft.view.at(path).is(FileType::File) ||
        !draft.exists_after(path))
      continue;

    RenamedConfig& config =
        found.emplace_back(RenamedConfig{.now = net_dir / name, .former = net_dir / former});
    const std::string text = draft.text_or_empty(path);
    config.obstacle =
        cni::defect(former, text).value_or(missing_plugin(draft, draft.bin_dir, text).value_or(""));
    for (const std::string& kubeconfig : cni::needs_of(text).kubeconfigs) {
      const HostPath file = net_dir.path.follow(kubeconfig);
      if (!draft.text_after(file))
        config.obstacle = "it names the kubeconfig " + file.str() + ", which is missing";
    }
    const auto there = draft.image_after(config.former);
    // A killed run may have made the copy already.
    const bool copied = there && there->content == draft.view.at(path).file.content;
    if ((draft.exists_after(config.former.path) && !copied) || stands_as_a_list(draft, config.former.path))
      config.obstacle = "the name " + former + " is taken";
  }
  return found;
}

void rename_back(FinalDraft& draft, const RenamedConfig& config) {
  // The same draft may have taken chain entries out of it.
  const Image real = draft.view.image(config.now);
  const Shared<Image> image = draft.image_after(config.now);
  const Warrant copied =
      draft.set_aside(config.now, real,
                      "an add-on had renamed this config; its original name is " + config.former.path.name());
  if (!draft.exists_after(config.former.path))
    draft.edit(
        {.place = config.former, .image = image, .warrant = warrant_for_free_name(draft, config.former)});
  draft.edit({.place = config.now, .warrant = copied, .withdraws = true});
  carry_age(draft, config.now.path, draft.view.at(config.now.path).file, config.former.path, image->content);
  draft.say(Verdict::Restored, config.former, "it had been renamed to " + config.now.path.name());
}

Result<> RenamesKind::claim(BareDraft& draft, const Wanted& wanted) {
  std::vector<Rename> renames = draft.mine_ahead().renames;
  for (const Rename& rename : wanted.renames) {
    const auto known = std::ranges::find(renames, rename.suffix, &Rename::suffix);
    (known != renames.end() ? *known : renames.emplace_back()) = rename;
  }
  draft.record([&](Manifest& mine) { mine.renames = renames; });
  return {};
}

Result<> RenamesKind::adopt(BareDraft& draft, const Wanted& described) { return claim(draft, described); }

Result<> RenamesKind::finish(FinalDraft& draft, const Wanted& /*wanted*/) {
  if (draft.goal != Goal::Uninstall) return {};
  const Place net_dir = draft.mine_ahead().net_dir;
  Manifest& mine = draft.mine_after();
  const auto doubt = draft.survey->doubt_about_base(draft.name, net_dir.base);
  mine.renames_held = doubt && !mine.renames.empty();
  if (doubt) {
    if (mine.renames_held)
      draft.say(Verdict::Held, net_dir, "the add-on may have renamed configs in it, but " + *doubt);
    return {};
  }
  // Where the product had left nothing, a node with no config is none of its doing.
  const auto stored = draft.survey->stored.ledger.find(draft.name);
  const bool product_was_here = !draft.edits.empty() || (stored != draft.survey->stored.ledger.end() &&
                                                         stored->second.phase == Phase::Uninstalling);
  for (const Place& dir : draft.survey->net_dirs_of(mine)) undo_renames(draft, dir, product_was_here);
  return {};
}

}  // namespace hosthook
