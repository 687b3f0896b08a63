#include <gtest/gtest.h>

#include "pkgdb/lock_list.hpp"
#include "pkgdb/lock_toml.hpp"
#include "pkgdb/release.hpp"
#include "pkgdb/version.hpp"

namespace hosthook::pkgdb {
namespace {

void expect_ascending(Manager manager, const std::vector<std::string>& versions) {
  for (std::size_t left = 0; left < versions.size(); ++left) {
    for (std::size_t right = 0; right < versions.size(); ++right) {
      EXPECT_TRUE(compare(manager, versions[left], versions[right]) == (left <=> right))
          << versions[left] << " against " << versions[right];
    }
  }
}

TEST(Versions, AreInDpkgsOrder) {
  expect_ascending(Manager::Apt, {"1.0~~", "1.0~rc1", "1.0", "1.0-1~bpo", "1.0-1", "1.0-9", "1.0-10", "1.0a",
                                  "1.0+b1", "1.0-a-1", "1.0.1", "1.99999999999999999999", "1:0.1"});
}

TEST(Versions, AreInRpmsOrder) {
  expect_ascending(Manager::Dnf, {"2.0~rc1-1", "2.0-1", "2.0-1.el9", "2.0-9", "2.0-10", "2.0^1-1", "2.0.a-1",
                                  "2.0.1-1", "2.99999999999999999999-1", "1:0.1-1"});
}

TEST(Versions, AWishMayLeaveOutTheEpochAndRevision) {
  for (const char* wish : {"1.18.6", "1.18.6-00", "2:1.18.6", "2:1.18.6-00"})
    EXPECT_TRUE(is_meant(wish, "2:1.18.6-00")) << wish;
  for (const char* wish : {"1.18", "1.18.60", "1.18.6-01", "1:1.18.6", "18.6"})
    EXPECT_FALSE(is_meant(wish, "2:1.18.6-00")) << wish;
}

TEST(Versions, OnlyRpmLetsADependencyLeaveTheRevisionOpen) {
  EXPECT_TRUE(meets(Manager::Apt, "0.6.0", "0.6.0-00"));
  EXPECT_FALSE(meets(Manager::Apt, "0.6.0", "0.6.0-01"));
  EXPECT_TRUE(meets(Manager::Dnf, "0.6.0", "0.6.0-01"));
  EXPECT_FALSE(meets(Manager::Dnf, "0.6.0-0", "0.6.0-01"));
}

TEST(Releases, OnlyExactDependenciesWithNoAlternativeCount) {
  using Exact = std::map<std::string, std::string>;
  const auto debs = parse_paragraphs(
      "Package: a\nVersion: 1\nPre-Depends: b:any (= 1:2)\nDepends: c (>= 1), d (= 1) | e, f (= 3-1)\n"
      "Description: text\n Depends: g (= 1)\n");
  EXPECT_EQ(debs.at(0).release.exact, (Exact{{"b", "1:2"}, {"f", "3-1"}}));

  const auto rpms = parse_rpm_listing(
      "package: a 0 1 1 src\nz = 1\npackage: a 0 1 1 x86_64\n/bin/sh\nb(x86-64) = 1:2-1\nconfig(a) = 1-1\n"
      "c >= 1\n(d = 1 or e)\nf = 3\npackage: a 0 1 1 i686\n");
  EXPECT_EQ(rpms.at("a"), (std::vector{Release{.version = "1-1", .exact = {{"b", "1:2-1"}, {"f", "3"}}}}));
}

TEST(LockList, KnowsAPackagesLinesInEveryForm) {
  for (const std::string line : {"k8s-cni", "k8s-cni-0.8.*", "k8s-cni-0.8.7-0", "k8s-cni-0:0.8.7-0.*",
                                 "0:k8s-cni-v0.8-0.*", "k8s-cni-1:v1-1.x86_64", "k8s-cni.x86_64"})
    EXPECT_EQ(kLockList.locks_in("# a\n " + line + "\r\n", "k8s-cni"), Locks{line});
  for (const char* line : {"#k8s-cni", "!k8s-cni-0:1-1.*", "k8s-cni-extra-0:1-1.*", "k8s-cni-2-0:1-1.*",
                           "0:k8s-cni-2-1-1.*", "k8s-cni-extra", "k8s-0:1-1.*", "-", ":", "-1-1"})
    EXPECT_EQ(kLockList.locks_in(line, "k8s-cni"), Locks{}) << line;
}

TEST(LockList, FindsAWildcardWhereverDnfCouldCutTheLine) {
  for (const char* line : {"k8s*", "k8s-*", "k8s-*-1.18*", "0:k8s-*-1-1.*", "k8s-cn?-0:1-1.*", "k8s-[a-c]ni"})
    EXPECT_EQ(kLockList.wildcard_for(line, "k8s-cni"), line);
  for (const char* line : {"#k8s*", "!k8s*", "k8s-cni-*", "k8s-0:1-1.*", "k8s-1.*", "k8s-cni-extra*", ""})
    EXPECT_EQ(kLockList.wildcard_for(line, "k8s-cni"), std::nullopt) << line;
}

TEST(Listings, AnImportedKeyIsNoPackage) {
  EXPECT_TRUE(parse_rpm_listing("package: gpg-pubkey 0 9a296436 6307a177 (none)\n").empty());
}

TEST(LockList, AnEditIsUndoneToTheByte) {
  for (const char* list :
       {"", "\n", "a-1-1", "a-1-1\n", "# x\r\nb-1-1\r\nc-1-1\r\n", "b-1-1", "b-1\nb-2\n\n"}) {
    const std::string locked = kLockList.with_locks(list, "b", {"b-0:3-1.*"});
    EXPECT_EQ(kLockList.locks_in(locked, "b"), Locks{"b-0:3-1.*"});
    EXPECT_EQ(kLockList.with_locks(locked, "b", kLockList.locks_in(list, "b")), list);
  }
}

TEST(LockToml, AnEditIsUndoneToTheByte) {
  const Locks ours{toml_lock_for("b", "1:3-1")};
  for (const char* text :
       {kLockTomlHeader, "version = '1.0'\n\n# Why\n[[packages]]\nname = 'a'\n\n",
        "\xEF\xBB\xBFversion = '1.0'\r\n[[packages]] # b\r\nname = 'b'\r\n# c\r\n[[packages]]\r\nname = "
        "'c'\r\n",
        "version = '1.0'\n[[packages]]\nname = 'b'\nconditions = [\n  {key = 'evr'}, # Why\n]",
        "version = '1.0'\n\n[[packages]]\nname = 'b'\n\n[[packages]]\nname = 'b'\nc = "
        "'''\n[[packages]]\n'''\n"}) {
    const std::string locked = kLockToml.with_locks(text, "b", ours);
    EXPECT_EQ(kLockToml.locks_in(locked, "b"), ours) << text;
    EXPECT_EQ(kLockToml.with_locks(locked, "b", kLockToml.locks_in(text, "b")), text);
  }
}

TEST(LockToml, RefusesEntriesThatCannotBeTakenOutWhole) {
  for (const char* text : {"packages = [{name = 'a'}]", "packages = 1", "[[packages]\n",
                           "[[packages]]\nname = 'a'\n[other]\n[[packages.conditions]]\nkey = 'evr'\n"})
    EXPECT_TRUE(toml_defect(text)) << text;
}

}  // namespace
}  // namespace hosthook::pkgdb
