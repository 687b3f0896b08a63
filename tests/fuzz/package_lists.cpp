#include "pkgdb/lock_list.hpp"
#include "pkgdb/lock_toml.hpp"
#include "pkgdb/release.hpp"
#include "pkgdb/version.hpp"
#include "targets.hpp"

namespace hosthook::fuzz {
namespace {

void check_locks(const pkgdb::LockFormat& format, const std::string& text, const Locks& ours) {
  const std::string locked = format.with_locks(text, "kubelet", ours);
  check(format.locks_in(locked, "kubelet") == ours, "our lock is the package's only one");
  check(format.locks_in(locked, "kubeadm") == format.locks_in(text, "kubeadm"),
        "other packages keep their locks");
  const Locks earlier = format.locks_in(text, "kubelet");
  check(format.locks_in(format.with_locks(locked, "kubelet", earlier), "kubelet") == earlier,
        "the earlier locks can be given back");
  for (const std::string& lock : earlier) static_cast<void>(format.describe(lock));
  static_cast<void>(format.wildcard_for(text, "kubelet"));
}

}  // namespace

bool package_lists(const std::string& input) {
  check_locks(pkgdb::kLockList, input, {"kubelet-0:1.18.6-0.*"});
  const bool toml = pkgdb::has_known_version(input) && !pkgdb::toml_defect(input);
  if (toml) check_locks(pkgdb::kLockToml, input, {pkgdb::toml_lock_for("kubelet", "1.18.6-0")});
  const std::string left = input.substr(0, input.size() / 2);
  const std::string right = input.substr(left.size());
  for (const Manager manager : {Manager::Apt, Manager::Dnf}) {
    check(pkgdb::compare(manager, left, right) == (0 <=> pkgdb::compare(manager, right, left)),
          "versions have one order");
  }
  const pkgdb::Releases releases = pkgdb::parse_rpm_listing(input);
  for (const auto& [name, list] : releases) check(!list.empty(), "a package that is listed has a version");
  return toml || !pkgdb::parse_paragraphs(input).empty() || !releases.empty();
}

}  // namespace hosthook::fuzz
