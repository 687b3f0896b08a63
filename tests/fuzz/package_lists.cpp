#include "pkgdb/lock_list.hpp"
#include "pkgdb/release.hpp"
#include "pkgdb/version.hpp"
#include "targets.hpp"

namespace hosthook::fuzz {
namespace {

void check_lock_list(const std::string& list) {
  const Locks ours{"kubelet-0:1.18.6-0.*"};
  const std::string locked = pkgdb::with_locks(list, "kubelet", ours);
  check(pkgdb::locks_in(locked, "kubelet") == ours, "our lock is the package's only one");
  check(pkgdb::locks_in(locked, "kubeadm") == pkgdb::locks_in(list, "kubeadm"),
        "other packages keep their locks");
  const Locks earlier = pkgdb::locks_in(list, "kubelet");
  check(pkgdb::locks_in(pkgdb::with_locks(locked, "kubelet", earlier), "kubelet") == earlier,
        "the earlier locks can be given back");
  static_cast<void>(pkgdb::wildcard_for(list, "kubelet"));
}

}  // namespace

bool package_lists(const std::string& input) {
  check_lock_list(input);
  const std::string left = input.substr(0, input.size() / 2);
  const std::string right = input.substr(left.size());
  for (const Manager manager : {Manager::Apt, Manager::Dnf}) {
    check(pkgdb::compare(manager, left, right) == (0 <=> pkgdb::compare(manager, right, left)),
          "versions have one order");
  }
  const pkgdb::Releases releases = pkgdb::parse_rpm_listing(input);
  for (const auto& [name, list] : releases) check(!list.empty(), "a package that is listed has a version");
  return !pkgdb::parse_paragraphs(input).empty() || !releases.empty();
}

}  // namespace hosthook::fuzz
