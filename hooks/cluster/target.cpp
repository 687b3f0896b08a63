#include "cluster/target.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cluster/stored_json.hpp"
#include "cluster/worker.hpp"
#include "node/node.hpp"
#include "recipe/trimming.hpp"

namespace hosthook::cluster {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, worker, writers, good_image, recipe, installed)

namespace {

/// A DaemonSet that may be one of the writers.
struct Candidate {
  DaemonSet set;
  std::optional<Installer> installer;  ///< If it runs ours, for this installation.
  bool named = false;
};

/// A name with a prefix could be anything's, so such a DaemonSet must also mount a CNI directory.
bool is_named_by(const WriterNames& product, const DaemonSet& set) {
  if (std::ranges::count(product.daemon_sets, set.id.name) != 0) return !set.workload.host_paths.empty();
  return product.names_daemon_set(set.id.name) && set.workload.mounts_a_cni_dir();
}

/// Where nothing has marked a DaemonSet, the conventional label stands in.
bool is_in(const Release& release, const DaemonSet& set) {
  if (!set.release.name.empty()) return set.release.name == release.name;
  if (!set.release.application.empty() && !release.application.empty()) return release.includes(set.release);
  return release.includes(set.release) || set.instance == release.name;
}

bool writes_to(const Workload& workload, const WorkerSettings& settings) {
  return std::ranges::any_of(workload.host_paths, [&](const HostPath& mounted) {
    const auto overlaps = [&](const std::string& text) {
      const HostPath dir = HostPath{}.follow(text);
      return mounted.contains(dir) || dir.contains(mounted);
    };
    return overlaps(settings.bin_dir.empty() ? kDefaultBinDir : settings.bin_dir) ||
           overlaps(settings.net_dir.empty() ? kDefaultNetDir : settings.net_dir);
  });
}

/// Also fills in the settings that they tell.
Result<std::vector<Candidate>> find_candidates(Session& session, const Search& search,
                                               WorkerSettings& settings) {
  if (search.name.empty()) return {};
  const std::string& own_namespace = session.options.namespace_name;
  std::vector<Candidate> candidates;
  for (DaemonSet& set :
       TRY(list_daemon_sets(session, search.product.daemon_sets.empty() ? own_namespace : ""))) {
    const bool is_here = set.id.namespace_name == own_namespace;
    Candidate candidate{.named = is_named_by(search.product, set)};
    if (const Installer* installer = set.workload.installer_of(search.name);
        is_here && installer != nullptr) {
      candidate.installer = *installer;
      settings.fill_from(installer->settings);
    }
    if (!candidate.installer && !candidate.named && !(is_here && is_in(search.release, set))) continue;
    candidate.set = std::move(set);
    candidates.push_back(std::move(candidate));
  }
  // A product that is found by name may be in the wrong directories. The nodes know best.
  for (const Candidate& candidate : candidates) {
    if (!candidate.named) settings.fill_from(candidate.set.workload.likely_directories());
  }
  return candidates;
}

Result<Target> load_record(Session& session, const std::string& name) {
  const auto record = TRY(session.api.get(session.core("configmaps"), record_name(name)));
  if (!record) return Target{};
  try {
    auto target = nlohmann::json::parse(string_at(*record, "/data/target")).get<Target>();
    if (std::string whole = string_at(*record, "/data/recipe"); text_for_workers(whole) == target.recipe)
      target.recipe = std::move(whole);
    std::istringstream names{string_at(*record, "/data/unselected")};
    for (std::string node; names >> node;) target.unselected.insert(node);
    return target;
  } catch (const nlohmann::json::exception&) {
    return fail(Errc::BadInput, "cannot read the ConfigMap " + record_name(name), "its 'target' is damaged",
                "delete it, and give the image and directories as flags");
  }
}

}  // namespace

std::string record_name(const std::string& name) { return "hosthook-report-" + slug(name); }

std::string notice_name(const std::string& name) { return "hosthook-begun-" + slug(name); }

Result<Target> find_target(Session& session, const Search& search) {
  const std::string& name = search.name;
  Target target{.worker = session.options.worker};
  std::vector<Candidate> candidates = TRY(find_candidates(session, search, target.worker));
  Target recorded = name.empty() ? Target{} : TRY(load_record(session, name));
  target.good_image = recorded.worker.image = recorded.good_image;
  target.worker.fill_from(recorded.worker);
  target.worker.fill_from_defaults();
  WorkerSettings& worker = target.worker;
  const bool unknown = worker.bin_dir.empty() || worker.net_dir.empty();
  worker.whole_host = worker.whole_host || (unknown && (search.may_discover || recorded.worker.whole_host));
  if (!worker.whole_host) worker.fill_from({.bin_dir = kDefaultBinDir, .net_dir = kDefaultNetDir});
  TRY(check_settings(worker));

  std::erase_if(candidates, [&](const Candidate& each) {
    return !each.installer && !each.named && !writes_to(each.set.workload, target.worker);
  });
  target.installed = recorded.installed;
  target.unselected = recorded.unselected;
  for (const auto& [set, installer, named] : candidates) {
    if (installer) {
      target.good_image = installer->settings.image;
      target.installed = installer->recipe;
    }
    if (installer || search.adopt) target.writers.push_back(set.id);
  }
  // With no DaemonSet left, this continues an earlier run, and adopts what that one did.
  if (candidates.empty()) target.recipe = recorded.recipe;
  for (const WriterSet& set : recorded.writers) {
    if (std::ranges::count(target.writers, set.full_name(), &WriterSet::full_name) == 0)
      target.writers.push_back(set);
  }
  return target;
}

Result<> save_record(Session& session, const Report& report, const Target& target,
                     const std::vector<Owner>& owners) {
  constexpr std::size_t kMostBytes = 350'000;  // For each of two lists. A ConfigMap holds 1 MiB.
  std::string text = report.part<ClusterBody>().nodes.empty() ? "under way\n" : report.summary() + '\n';
  for (const NodeRow& row : report.part<ClusterBody>().nodes) {
    if (row.settled() || text.size() > kMostBytes) continue;
    text += fmt::format("{} {}: {}\n", to_string(row.outcome), row.node, row.detail);
    for (const Line& line : row.lines)
      text += fmt::format("  {} {}: {}\n", to_string(line.verdict), line.label(), line.reason);
  }
  Json record{{"apiVersion", "v1"},
              {"kind", "ConfigMap"},
              {"metadata", metadata_for(record_name(report.name), "report", report.name)}};
  record["metadata"]["ownerReferences"] = owner_references(owners);
  Target for_any_release = target;
  for_any_release.recipe = text_for_workers(target.recipe);
  record["data"] = {
      {"report", text.substr(0, kMostBytes)},
      {"target",
       nlohmann::json(for_any_release).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)}};
  if (for_any_release.recipe != target.recipe) record["data"]["recipe"] = target.recipe;
  std::string unselected;
  for (const std::string& node : target.unselected) {
    if (unselected.size() < kMostBytes) unselected += node + '\n';
  }
  if (!unselected.empty()) record["data"]["unselected"] = unselected;
  return session.api.apply(session.core("configmaps"), record);
}

}  // namespace hosthook::cluster
