#pragma once

#include <set>
#include <string>
#include <vector>

#include "cluster/daemon_set.hpp"

namespace hosthook::cluster {

/// All that a run needs to know about an installation. An uninstall deletes the DaemonSets that this is
/// learnt from, so it first stores it in the record, a ConfigMap, from which a later run can continue.
struct Target {
  WorkerSettings worker;
  std::vector<WriterSet> writers;
  std::string good_image;  ///< One that is known to run. It alone is recorded, so that a typo is not.
  std::string recipe;      ///< The text of what to adopt; empty if nothing is.
  std::string installed;   ///< The recipe that the writers install, or a built-in one's name.
  std::set<std::string> unselected;  ///< The nodes that the writers did not select.
};

struct Search {
  std::string name;
  Release release;
  bool adopt = false;
  WriterNames product;        ///< The DaemonSets that this names are looked for in every namespace.
  bool may_discover = false;  ///< If nothing tells the directories, each node finds its own.
};

/// From the options, then the live DaemonSets, then an earlier run's record, then the defaults.
/// The writers are the DaemonSets that run `install --name NAME`. With `adopt`, so are those of the Helm
/// release that mount its directories, and those that the recipe names.
[[nodiscard]] Result<Target> find_target(Session& session, const Search& search);

/// Stores the target and the nodes that are not clean. The record goes when all its `owners` have.
[[nodiscard]] Result<> save_record(Session& session, const Report& report, const Target& target,
                                   const std::vector<Owner>& owners);
[[nodiscard]] std::string record_name(const std::string& name);
/// The ConfigMap that Helm creates just before the hook's Job, in case that never comes to write the record.
[[nodiscard]] std::string notice_name(const std::string& name);

}  // namespace hosthook::cluster
