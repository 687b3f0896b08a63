// The `host-local` plugin keeps a file, a *lease*, for each address that it has given to a pod. It removes
// that when the runtime deletes the pod's sandbox. After a crash or a reboot nobody does, and the range fills
// up.

#include <algorithm>

#include <boost/algorithm/string/trim.hpp>
#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"
#include "doctor/checks.hpp"
#include "doctor/in_use.hpp"

namespace hosthook::doctor {
namespace {

/// A runtime may list a sandbox only once its network is set up, for which the kubelet waits four minutes.
constexpr std::int64_t kYoungestDeadSeconds = 300;

/// A lease begins with the id of its sandbox. One with another kind of id is some other program's. An empty
/// one is what a power cut leaves.
bool is_orphan(const std::string& lease, const std::set<std::string>& sandboxes) {
  const std::string id = boost::trim_copy(lease.substr(0, lease.find('\n')));
  constexpr std::size_t kIdLength = 64;
  const bool of_a_runtime =
      id.size() == kIdLength && id.find_first_not_of("0123456789abcdef") == std::string::npos;
  return (lease.empty() || of_a_runtime) && !sandboxes.contains(id);
}

/// Empty unless every runtime that may have pods has answered. An idle one beside the kubelet's proves
/// nothing.
std::optional<std::set<std::string>> sandboxes_on(const Node& node) {
  const Census census = take_census(node, kBriefly);
  std::set<std::string> ids;
  for (const cri::Sandbox* sandbox : census.sandboxes()) ids.insert(sandbox->id);
  const auto is_the_kubelets = [&](const Census::Holder& holder) {
    return holder.runtime.socket() == node.runtime_sockets.front();
  };
  if (!census.complete() || (ids.empty() && std::ranges::none_of(census.holders, is_the_kubelets)))
    return std::nullopt;
  return ids;
}

using LeaseTexts = std::map<IpAddress, std::pair<Place, std::string>>;

Result<SeenLeases> read_leases(const Node& node, const HostPath& dir, LeaseTexts& texts) {
  SeenLeases leases{.dir = TRY(node.locate(dir))};
  TRY(visit_cache_dir(node, dir, [&](const Place& file, const Result<std::string>& text) {
    const auto address = IpAddress::parse(file.path.name());
    if (address) leases.addresses.insert(*address);
    if (address && text) texts[*address] = {file, *text};
  }));
  return leases;
}

/// The orphans that are too old to be of a pod that is just starting, and have not changed since.
std::map<IpAddress, Place> dead_leases(const Survey& survey, const SeenLeases& leases) {
  std::map<IpAddress, Place> dead;
  for (const auto& [address, orphan] : leases.orphans) {
    const auto& [place, sha256] = orphan;
    const Seen& seen = survey.disk.at(place.path);
    const auto& times = seen.file.attributes.times;
    const bool old = times && times->modified.seconds + kYoungestDeadSeconds < survey.clock.seconds;
    if (old && seen.is(FileType::File) && seen.file.content.sha256 == sha256) dead[address] = place;
  }
  return dead;
}

/// Names the subnet of a set of ranges that has no address left.
std::optional<std::string> full_range(const cni::Addressing& addressing, const std::set<IpAddress>& leased) {
  for (const std::vector<cni::AddressRange>& set : addressing.range_sets) {
    const auto is_full = [&](const cni::AddressRange& range) {
      const auto taken =
          std::ranges::count_if(leased, [&](const IpAddress& each) { return range.can_lease(each); });
      return static_cast<IpAddress::Number>(taken) >= range.capacity();
    };
    if (std::ranges::all_of(set, is_full)) return set.front().subnet.str();
  }
  return std::nullopt;
}

void check_network(Examination& exam, const cni::Addressing& addressing, const SeenLeases& leases,
                   bool may_free) {
  const auto dead = may_free ? dead_leases(exam.evidence->survey, leases) : std::map<IpAddress, Place>{};
  std::set<IpAddress> remaining = leases.addresses;
  for (const auto& [address, place] : dead) {
    exam.set_aside(place, "the address lease of a pod that is gone");
    remaining.erase(address);
  }
  if (!dead.empty()) {
    const auto full = full_range(addressing, leases.addresses);
    exam.repairable(
        Verdict::SetAside, leases.dir,
        fmt::format("{} of its {} for a pod that the runtime no longer has", dead.size(),
                    counted(leases.addresses.size(), "lease") + (dead.size() == 1 ? " is" : " are")),
        {.effect = full ? fmt::format("no address in {} is free, so new pods cannot start", *full)
                        : "none now, but the addresses may run out",
         .fix = "sets those leases aside",
         .harm = full ? Harm::NoPods : Harm::None});
  }
  const auto full = full_range(addressing, remaining);
  if (!full) return;
  exam.report(
      Verdict::Blocked, leases.dir, fmt::format("every address in {} is leased", *full),
      {.effect = "new pods get no address, so they cannot start",
       .fix =
           leases.runtime_answered
               ? "move pods off this node, or give it a larger range; doctor --fix frees a lease only once "
                 "its pod is gone and it is five minutes old"
               : "start the runtime, or name it with --cri-socket, so that it can say which pods are gone",
       .harm = Harm::NoPods});
}

}  // namespace

void gather_leases(const Node& node, Evidence& evidence) {
  const auto read = [&](const HostPath& file) {
    return node.root.read(file, limits::kConfigBytes).value_or(std::nullopt).value_or("");
  };
  std::map<HostPath, LeaseTexts> texts;
  for (const std::string& name : node.root.list(node.dirs.net.path).value_or(std::vector<std::string>{})) {
    if (!cni::is_config_name(name) && !cni::is_disabled_config_name(name)) continue;
    for (const cni::Addressing& addressing : cni::addressing_of(read(node.dirs.net.path / name))) {
      if (const auto& file = addressing.subnet_file) evidence.subnet_files[*file] = read(*file);
      const HostPath& dir = addressing.lease_dir;
      if (evidence.request.wants("leases"))
        evidence.leases.insert_or_assign(dir, read_leases(node, dir, texts[dir]));
    }
  }
  // The runtime is asked last, so that it knows of every sandbox whose lease was read.
  std::erase_if(texts,
                [&](const auto& item) { return item.second.empty() || !evidence.leases.at(item.first); });
  const auto sandboxes = texts.empty() ? std::nullopt : sandboxes_on(node);
  if (!sandboxes) return;
  for (const auto& [dir, files] : texts) {
    SeenLeases& leases = *evidence.leases.at(dir);
    leases.runtime_answered = true;
    for (const auto& [address, file] : files) {
      if (is_orphan(file.second, *sandboxes)) leases.orphans[address] = {file.first, sha256_of(file.second)};
    }
  }
}

void check_leases(Examination& exam) {
  const Evidence& evidence = *exam.evidence;
  // The runtime speaks only for the networks that it has loaded. Podman's containers are unknown to it.
  std::vector<Config> loaded = configs_in_use(Forecast{evidence.survey});
  std::erase_if(loaded, [&](const Config& config) {
    const NodeDirs& dirs = evidence.survey.dirs;
    return (dirs.runtimes_net && dirs.runtimes_net->path != dirs.net.path) || config.is_podmans();
  });
  const std::vector<cni::Addressing> of_the_runtime = addressing_of(evidence, loaded);
  std::set<HostPath> checked;
  for (const cni::Addressing& addressing : addressing_of(evidence, configs_in_use(exam.draft))) {
    const HostPath& dir = addressing.lease_dir;
    const auto seen = evidence.leases.find(dir);
    if (seen == evidence.leases.end() || !checked.insert(dir).second) continue;
    if (!seen->second) {
      exam.unknown(Place::at(dir), seen->second.error().cause);
      continue;
    }
    check_network(exam, addressing, *seen->second,
                  std::ranges::count(of_the_runtime, dir, &cni::Addressing::lease_dir) != 0);
  }
}

}  // namespace hosthook::doctor
