#include "commands/keeper.hpp"

#include <algorithm>
#include <deque>

#include "cni/config.hpp"
#include "host/process.hpp"
#include "kinds/chain/observe.hpp"
#include "observe/locator.hpp"
#include "observe/sources.hpp"
#include "plan/upkeep.hpp"

namespace hosthook {

Keeper::Keeper(RunOptions options, std::string writer, Payload payload)
    : options_{std::move(options)},
      writer_{std::move(writer)},
      payload_{std::move(payload)},
      recorded_{payload_} {}

UpkeepRound Keeper::keep_up() {
  if (const auto node = Node::open(options_.node)) round_.renewal = renew(payload_, node->dirs);
  has_read_state_ = false;
  if (const auto whole = run(payload_); !whole) {
    if (has_read_state_) go_file_by_file();
    if (round_.errors.empty()) round_.errors.push_back(whole.error());
  }
  return std::exchange(round_, {});
}

Result<> Keeper::run(const Payload& part) {
  Report report = run_command(options_, "watch", payload_.recipe.name, [&](Driver& driver) {
    auto result = driver.converge(StateLock::Mode::Change, [&](StoredState stored) {
      return plan(*driver.node, std::move(stored), part);
    });
    for (const Object& changed : driver.changed()) {
      if (round_.changed.empty() &&
          !driver.node->dirs.state.top.path.contains(HostPath{}.follow(changed.name)))
        round_.changed = changed.name;
    }
    return result;
  });
  std::ranges::move(report.lines, std::back_inserter(round_.lines));
  if (report.error) return Failure{*report.error};
  return {};
}

Result<Planned> Keeper::plan(const Node& node, StoredState stored, const Payload& part) {
  const std::string& name = payload_.recipe.name;
  if (ours_) ours_ = TRY(is_our_record(node, stored.ledger));
  if (!ours_) return Planned{};
  if (!std::exchange(has_read_state_, true)) paths_.clear();
  awaited_.clear();
  waiting_.clear();
  for (const auto& [path, entry] : stored.ledger.at(name).waiting_files) {
    if (path.parent() == node.dirs.bin.path) waiting_.insert(path.name());
    if (std::ranges::count(awaited_, entry.when) == 0) awaited_.push_back(entry.when);
  }
  const Wanted wanted = TRY(locate(part, node, stored.ledger));
  for (const auto& [path, want] : wanted.paths) paths_.insert(path);
  for (const HostPath& path : paths_of_plugins(node.root, node.dirs.searched, wanted)) paths_.insert(path);
  return observe_and_plan_install(node, std::move(stored), part, name,
                                  {.goal = Goal::Upkeep, .writer = writer_});
}

Result<bool> Keeper::is_our_record(const Node& node, const Ledger& ledger) {
  const auto mine = ledger.find(payload_.recipe.name);
  if (mine == ledger.end()) return false;
  for (const Payload* version : {&payload_, &attempted_, &recorded_}) {
    if (version->hash.empty()) continue;
    const Wanted wanted = mine->second.payload_hash.empty() ? TRY(locate(*version, node, ledger)) : Wanted{};
    if (!is_still_watched(mine->second, wanted, writer_, version->hash)) continue;
    recorded_ = *version;
    attempted_ = payload_;
    return true;
  }
  return false;
}

void Keeper::go_file_by_file() {
  std::vector<ItemIndex> kubeconfigs;
  std::vector<ItemIndex> configs;
  std::vector<ItemIndex> others;
  for (std::size_t rule = 0; rule < payload_.items.size(); ++rule) {
    const FileRule& file = payload_.recipe.files[rule];
    for (std::size_t item = 0; item < payload_.items[rule].size(); ++item) {
      auto& group =
          cni::is_config_name(destination_of(file, payload_.items[rule][item]).name()) ? configs : others;
      (file.source == FileRule::Source::Kubeconfig ? kubeconfigs : group)
          .push_back({.rule = rule, .item = item});
    }
  }
  keep_up_those_that_can(kubeconfigs);
  // If a run with no files fails too, halving them would find nothing.
  const bool blames_a_file = run(part_with({})).has_value();
  if (!blames_a_file) {
    round_.errors.clear();
    return;
  }
  std::set<std::string> absent = keep_up_those_that_can(others);
  // A config arrives after what it calls (rule 3). Another run with no files reads which of them now wait.
  if (!run(part_with({}))) return;
  absent.insert(waiting_.begin(), waiting_.end());
  std::erase_if(configs, [&](const ItemIndex& config) {
    const auto* text = std::get_if<std::string>(&payload_.items[config.rule][config.item].image->source);
    return text != nullptr &&
           std::ranges::any_of(cni::needs_of(*text).plugins,
                               [&](const std::string& plugin) { return absent.contains(plugin); });
  });
  keep_up_those_that_can(configs);
}

std::set<std::string> Keeper::keep_up_those_that_can(std::span<const ItemIndex> items) {
  constexpr int kMostRuns = 128;  // Each one reads all our files.
  std::set<std::string> failed;
  std::deque<std::span<const ItemIndex>> pending;
  if (!items.empty()) pending.push_back(items);
  for (int runs = 0; !pending.empty() && runs < kMostRuns && !process::stop_requested(); ++runs) {
    const auto some = pending.front();
    pending.pop_front();
    const auto result = run(part_with(some));
    if (result) continue;
    if (some.size() > 1) {
      pending.push_back(some.first(some.size() / 2));
      pending.push_back(some.subspan(some.size() / 2));
    } else {
      const auto [rule, item] = some.front();
      failed.insert(destination_of(payload_.recipe.files[rule], payload_.items[rule][item]).name());
      round_.errors.push_back(result.error());
    }
  }
  return failed;
}

// Upkeep drops no claim, so the files and patterns that are left out stay as they are recorded.
Payload Keeper::part_with(std::span<const ItemIndex> items) const {
  Payload part{.recipe = payload_.recipe, .hash = payload_.hash};
  part.recipe.files.clear();
  part.recipe.generated.clear();
  std::optional<std::size_t> last;
  for (const auto& [rule, item] : items) {
    if (std::exchange(last, rule) != rule) {
      part.recipe.files.push_back(payload_.recipe.files[rule]);
      part.items.push_back({payload_.items[rule].front()});
    }
    if (item != 0) part.items.back().push_back(payload_.items[rule][item]);
  }
  return part;
}

}  // namespace hosthook
