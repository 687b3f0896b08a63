#include "kinds/network/plan_pod_networks.hpp"

#include <algorithm>
#include <functional>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "base/time.hpp"
#include "cni/addressing.hpp"
#include "plan/loading.hpp"

namespace hosthook {
namespace {

/// The kind under which `older_network` has the bridges that were there first. No claim names that kind.
constexpr const char* kOlderBridge = "bridge";

Object link_named(const std::string& name) { return {.kind = claim_kinds::kLink, .name = name}; }

/// What the configs that stay will use.
class RemainingConfigs {
 public:
  explicit RemainingConfigs(const FinalDraft& draft) : draft_{&draft} {
    for (const auto& [path, dir] : draft.survey->net_dirs) {
      if (const auto why = draft.survey->missing_disk(path)) doubt = "a config may use it, and " + *why;
      for (const Place& config : listed(dir, draft.configs_after(dir))) {
        add(config, config);
        for (const Place& part : listed(config, parts_of(draft, config))) add(part, config);
      }
    }
  }

  std::map<std::string, Place> users;  ///< By bridge.
  /// The bridges that one of them names, but cannot use with the address that they have. The plugin makes
  /// such a bridge anew once it has gone.
  std::map<std::string, Place> obstructed;
  std::set<std::string> names;
  std::set<HostPath> dirs;
  std::string doubt;  ///< Set if something that could not be read may use any bridge.

 private:
  void note_unreadable(const Place& place, const std::string& cause) {
    doubt = fmt::format("{} may use it and could not be read: {}", place.given.str(), cause);
  }

  std::vector<Place> listed(const Place& place, const Result<std::vector<Place>>& configs) {
    if (!configs) note_unreadable(place, configs.error().cause);
    return configs.value_or(std::vector<Place>{});
  }

  [[nodiscard]] bool refuses(const std::string& config, const std::string& bridge) const {
    const auto& bridges = draft_->survey->bridges;
    if (!bridges || !*bridges || !(*bridges)->addresses.contains(bridge)) return false;
    return std::ranges::any_of(cni::addressing_of(config), [&](const cni::Addressing& addressing) {
      return addressing.bridge == bridge && addressing.needs_instead_of((*bridges)->addresses.at(bridge));
    });
  }

  void add(const Place& file, const Place& config) {
    const auto text = draft_->text_after(file.path);
    if (!text) return;
    if (!*text) return note_unreadable(file, text->error().cause);
    if (const auto why = cni::beyond_our_limits(**text)) return note_unreadable(file, *why);
    const cni::PodNetwork network = cni::pod_network_of(**text);
    for (const std::string& bridge : network.bridges)
      (refuses(**text, bridge) ? obstructed : users).emplace(bridge, config);
    names.insert(network.name);
    dirs.insert(network.lease_dirs.begin(), network.lease_dirs.end());
    dirs.insert(network.cache_dirs.begin(), network.cache_dirs.end());
  }

  const FinalDraft* draft_;
};

/// The networks in the record, and those of the configs that this run takes away.
std::set<cni::PodNetwork> departing_networks(FinalDraft& draft) {
  std::set<cni::PodNetwork> networks = draft.mine_after().pod_networks;
  for (const auto& [path, network] : draft.survey->own_networks) {
    const auto edit = draft.edits.find(path);
    const bool only_unchained = edit != draft.edits.end() && edit->second.image && !edit->second.withdraws;
    if (edit != draft.edits.end() && !only_unchained) networks.insert(network);
  }
  if (draft.adopting)
    networks.insert(draft.survey->set_aside_networks.begin(), draft.survey->set_aside_networks.end());
  return networks;
}

/// A pod's cached result names its port. A pod whose result does not is known only by its network's name.
std::string who_is_attached(const Survey& survey, const std::set<cni::PodNetwork>& networks,
                            const std::string& bridge, std::map<std::string, std::string> ports) {
  std::set<std::string> pods;
  std::set<std::string> with_known_ports;
  const auto listed = survey.pod_files.find(results_dir());
  const PodFiles results =
      listed != survey.pod_files.end() ? listed->second.value_or(PodFiles{}) : PodFiles{};
  for (const auto& [name, of] : results.files) {
    if (of.pod.empty()) continue;
    for (const std::string& link : of.links) {
      with_known_ports.insert(of.pod);
      if (ports.erase(link) != 0) pods.insert(of.pod);
    }
  }
  for (const NetworkedPod& pod : survey.pods) {
    const auto has_it = [&](const cni::PodNetwork& network) {
      return network.bridges.contains(bridge) &&
             (pod.networks.empty() || pod.networks.contains(network.name));
    };
    if (!ports.empty() && !with_known_ports.contains(pod.name) && std::ranges::any_of(networks, has_it))
      pods.insert(pod.name);
  }
  if (!pods.empty()) {
    return fmt::format("the {} still attached to it: {}", pods.size() == 1 ? "pod that is" : "pods that are",
                       fmt::join(pods, ", "));
  }
  return fmt::format("the pods or containers that have these ports: {}",
                     fmt::join(ports | std::views::keys, ", "));
}

/// One uninstall's decisions about the bridges and files of the networks that leave.
class Departure {
 public:
  Departure(FinalDraft& draft, const net::Bridges& bridges)
      : draft_{&draft}, bridges_{&bridges}, remaining_{draft}, networks_{departing_networks(draft)} {}

  bool release_bridges(const net::Network& network, std::vector<const net::Part*>& parts) {
    const std::set<std::string> departing = cni::bridges_of(networks_);
    bool holds_a_claim = false;
    for (const net::Part& part : network.parts) {
      const std::string& name = part.object.name;
      if (part.object.kind != claim_kinds::kLink || !bridges_->ports.contains(name)) continue;
      const bool claimed = std::ranges::count(parts, &part) != 0;
      const bool is_used = draft_->survey->bridges_go_with_configs && remaining_.users.contains(name);
      if (!departing.contains(name) && !(claimed && is_used)) continue;
      if (claimed && !part.vital.empty()) continue;  // The claim is reported as blocked.
      if (draft_->mine_after().older_network.contains(part.object)) continue;  // That is reported already.
      auto line = why_it_stays(part, parts);
      if (!line && !claimed) parts.insert(std::ranges::upper_bound(parts, &part), &part);
      if (!line) continue;
      std::erase(parts, &part);
      held_ = held_ || line->verdict == Verdict::Held;
      holds_a_claim = holds_a_claim || (claimed && line->verdict == Verdict::Held);
      line->object = part.object;
      draft_->lines.push_back(*std::move(line));
    }
    return holds_a_claim;
  }

  /// The networks finish together, since two versions of one config may share a name and their leases.
  void release_files() {
    // Only empty bridges prove that the pods are gone.
    const bool deserted = remaining_.doubt.empty() && bridges_->are_empty(cni::bridges_of(networks_));
    for (const cni::PodNetwork& network : networks_) {
      // `reset` has a step of its own for these files.
      if (!held_ && draft_->survey->bridges_go_with_configs)
        release_files(network, deserted && !draft_->survey->inhabited_networks.contains(network.name));
    }
    draft_->mine_ahead().pod_networks = networks_;
    draft_->mine_after().pod_networks = held_ ? networks_ : std::set<cni::PodNetwork>{};
    draft_->mine_after().pod_networks_held = held_ && !networks_.empty();
  }

 private:
  [[nodiscard]] std::optional<Line> why_it_stays(const net::Part& bridge,
                                                 const std::vector<const net::Part*>& going) const {
    const bool claimed = std::ranges::count(going, &bridge) != 0;
    const std::string& name = bridge.object.name;
    const Manifest& mine = draft_->mine_after();
    if (const auto user = remaining_.users.find(name); user != remaining_.users.end()) {
      return Line{.verdict = mine.files.contains(user->second.path) ? Verdict::Held : Verdict::Shared,
                  .reason = "still used by " + user->second.given.str()};
    }
    if (!bridge.vital.empty()) return Line{.verdict = Verdict::Kept, .reason = bridge.vital};
    if (!claimed && mine.older_network.contains({.kind = kOlderBridge, .name = name}))
      return Line{.verdict = Verdict::Kept, .reason = "it was there before the install, so it stays"};
    std::map<std::string, std::string> ports;
    for (const auto& [port, type] : bridges_->ports.at(name)) {
      if (net::is_a_pods_link_type(type)) {
        ports.emplace(port, type);
      } else if (!claimed && std::ranges::count(going, link_named(port), &net::Part::object) == 0) {
        return Line{.verdict = Verdict::Kept, .reason = "the node's own link " + port + " is attached to it"};
      }
    }
    if (!remaining_.doubt.empty()) return Line{.verdict = Verdict::Held, .reason = remaining_.doubt};
    if (ports.empty()) return std::nullopt;
    // containerd stops no pod while it has no config.
    std::string reason = fmt::format("pods still use this bridge; {}restart {}",
                                     remaining_.names.empty() ? "install the next network, and then " : "",
                                     who_is_attached(*draft_->survey, networks_, name, ports));
    if (const auto config = remaining_.obstructed.find(name); config != remaining_.obstructed.end())
      reason.insert(
          0, fmt::format("no pod starts on {} while it has the old address; ", config->second.path.name()));
    return Line{.verdict = Verdict::Held, .reason = std::move(reason)};
  }

  void release_files(const cni::PodNetwork& network, bool deserted) {
    for (const HostPath& dir : network.lease_dirs) {
      const PodFiles* leases = remaining_.dirs.contains(dir) ? nullptr : files_in(dir);
      if (leases == nullptr) continue;
      if (deserted) {
        for (const auto& [name, of] : leases->files) take_file(leases->dir / name, network.name);
        take_directory(leases->dir);
      } else if (!leases->files.empty()) {
        draft_->say(Verdict::Kept, leases->dir, "a pod may still have one of these addresses");
      }
    }
    if (network.name.empty() || remaining_.names.contains(network.name)) return;
    if (!deserted) return keep_caches(network);
    for (const HostPath& dir : network.cache_dirs) take_caches(dir, network.name);
    take_caches(results_dir(), network.name);
  }

  void keep_caches(const cni::PodNetwork& network) {
    const auto is_its = [&](const auto& file) { return file.second.network == network.name; };
    for (const HostPath& dir : network.cache_dirs) {
      const PodFiles* caches = files_in(dir);
      if (caches != nullptr && std::ranges::any_of(caches->files, is_its))
        draft_->say(Verdict::Kept, caches->dir, "a pod that may still run has a file in it");
    }
  }

  /// Null, with a line that says why, if the directory could not be read.
  const PodFiles* files_in(const HostPath& dir) {
    const auto found = draft_->survey->pod_files.find(dir);
    if (found == draft_->survey->pod_files.end()) return nullptr;
    const Result<PodFiles>& listed = found->second;
    if (listed) return &*listed;
    const bool lasting = listed.error().code == Errc::Obstructed;
    draft_->say(lasting ? Verdict::Kept : Verdict::Held, Place::at(dir), listed.error().cause);
    held_ = held_ || !lasting;
    return nullptr;
  }

  void take_caches(const HostPath& dir, const std::string& network) {
    const PodFiles* caches = files_in(dir);
    if (caches == nullptr) return;
    for (const auto& [name, of] : caches->files) {
      if (of.network == network) take_file(caches->dir / name, network);
    }
    if (dir != results_dir() && !remaining_.dirs.contains(dir)) take_directory(caches->dir);
  }

  /// An adopted product has no record that a file could be newer than (rule 13).
  [[nodiscard]] bool is_newer_than_the_record(const Seen& seen) const {
    const std::string& since = draft_->mine_after().writer.since;
    return !draft_->adopting && !since.empty() && seen.file.birth.known() &&
           utc_time(seen.file.birth.time.seconds) > since;
  }

  void take_file(const Place& place, const std::string& network) {
    const Seen& seen = draft_->view.at(place.path);
    if (!seen.is(FileType::File) || draft_->edits.contains(place.path)) return;
    if (seen.read_only) return draft_->say(Verdict::Kept, place, "that place is read-only");
    const std::string reason = "of the network " + network + ", which has no pod left";
    const bool newer = is_newer_than_the_record(seen);
    draft_->edit({.place = place,
                  .warrant = newer ? Warrant::state_of_a_dead_pod()
                                   : draft_->set_aside(place, draft_->view.image(place), reason),
                  .withdraws = true});
    draft_->say(newer ? Verdict::Removed : Verdict::SetAside, place, reason);
  }

  void take_directory(const Place& dir) {
    const Seen& seen = draft_->view.at(dir.path);
    const auto stays = [&](const std::string& name) { return draft_->exists_after(dir.path / name); };
    const NodeDirs& dirs = draft_->survey->dirs;
    if (!seen.is(FileType::Directory) || seen.read_only || dirs.is_cni_dir(dir.path) ||
        std::ranges::any_of(*draft_->survey->disk.listings.at(dir.path), stays) ||
        !draft_->spent_directories.emplace(dir.path, dir).second)
      return;
    const bool newer = is_newer_than_the_record(seen);
    if (!newer) draft_->set_aside(dir, draft_->view.image(dir), "directory");
    draft_->say(newer ? Verdict::Removed : Verdict::SetAside, dir, "directory");
  }

  FinalDraft* draft_;
  const net::Bridges* bridges_;
  RemainingConfigs remaining_;
  std::set<cni::PodNetwork> networks_;
  bool held_ = false;
};

/// Keeps the networks whose bridge no config will use, and says `why` of each such bridge.
void leave_unseen(FinalDraft& draft, bool keep, const std::function<std::string(const std::string&)>& why) {
  std::set<cni::PodNetwork> networks = departing_networks(draft);
  if (networks.empty()) return;
  const RemainingConfigs remaining{draft};
  const bool was_held = draft.mine_after().pod_networks_held;
  const auto is_used = [&](const std::string& bridge) {
    return !was_held && remaining.users.contains(bridge);
  };
  std::erase_if(networks, [&](const auto& network) { return std::ranges::all_of(network.bridges, is_used); });
  for (const std::string& bridge : cni::bridges_of(networks)) {
    if (!is_used(bridge))
      draft.lines.push_back({.verdict = keep ? Verdict::Held : Verdict::Skipped,
                             .reason = why(bridge),
                             .object = link_named(bridge)});
  }
  if (!keep) networks.clear();
  draft.mine_ahead().pod_networks.insert(networks.begin(), networks.end());
  draft.mine_after().pod_networks_held = !networks.empty();
  draft.mine_after().pod_networks = std::move(networks);
}

}  // namespace

void record_pod_networks(FinalDraft& draft) {
  const Survey& survey = *draft.survey;
  const auto stored = survey.stored.ledger.find(draft.name);
  const bool first = stored == survey.stored.ledger.end();
  std::set<cni::PodNetwork> earlier = draft.mine_after().pod_networks;
  for (const auto& [path, network] : survey.own_networks) {
    if (!first && stored->second.files.contains(path) && draft.edits.contains(path)) earlier.insert(network);
  }
  std::set<cni::PodNetwork> networks = earlier;
  for (const auto& [path, file] : draft.mine_after().files) {
    if (!survey.is_config(path) || !draft.edits.contains(path)) continue;
    cni::PodNetwork network = cni::pod_network_of(draft.text_or_empty(path));
    if (!network.bridges.empty()) networks.insert(std::move(network));
  }

  // A config that the product writes later may name any bridge.
  const bool may_use_any =
      first && std::ranges::any_of(draft.mine_after().generated, [&](const auto& pattern) {
        return survey.net_dirs.contains(pattern.first.parent());
      });
  const std::set<std::string> known = cni::bridges_of(earlier);
  const std::set<std::string> named = cni::bridges_of(networks);
  draft.record([&](Manifest& mine) {
    mine.pod_networks = networks;
    mine.pod_networks_held = false;
    if (draft.adopting) return adopt_bridges(mine);
    if (!survey.bridges || !*survey.bridges) return;
    for (const auto& [bridge, ports] : (*survey.bridges)->ports) {
      if (may_use_any || (named.contains(bridge) && !known.contains(bridge)))
        mine.older_network.insert({.kind = kOlderBridge, .name = bridge});
    }
  });
}

void adopt_bridges(Manifest& mine) {
  std::erase_if(mine.older_network, [](const Object& part) { return part.kind == kOlderBridge; });
}

bool release_pod_networks(FinalDraft& draft, const net::Network& network,
                          std::vector<const net::Part*>& parts) {
  const auto& bridges = draft.survey->bridges;
  if (!bridges) return false;
  const auto unlisted = network.unknown.find(claim_kinds::kLink);
  if (!*bridges || unlisted != network.unknown.end()) {
    const Error& error = *bridges ? unlisted->second : bridges->error();
    leave_unseen(draft, true, [&](const std::string& /*bridge*/) { return error.what + ": " + error.cause; });
    return false;
  }
  Departure departure{draft, **bridges};
  const bool holds_a_claim = departure.release_bridges(network, parts);
  departure.release_files();
  return holds_a_claim;
}

void pass_over_pod_networks(FinalDraft& draft, bool is_held) {
  const bool keep = is_held || draft.mine_after().pod_networks_held;
  leave_unseen(draft, keep, [&](const std::string& bridge) {
    const std::string why =
        "the config used this bridge, which was not looked at, since --host-network was not given";
    return keep ? why
                : fmt::format("{}; if it is there and no pod is attached to it, run {}", why,
                              shell_line({"ip", "link", "delete", bridge}));
  });
}

}  // namespace hosthook
