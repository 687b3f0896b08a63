// Any order of installs, upgrades and uninstalls of overlapping recipes, with outside edits between them,
// leaves every outside change and nothing of ours.

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include <fmt/format.h>

#include "cli/render.hpp"
#include "commands/commands.hpp"
#include "support/property.hpp"
#include "support/temp_root.hpp"

namespace hosthook {
namespace {

constexpr std::array kNames{"a", "b", "c"};
constexpr const char* kSingle = "/etc/cni/net.d/10-net.conf";
constexpr const char* kList = "/etc/cni/net.d/10-net.conflist";
constexpr const char* kConfig = "/etc/cni/net.d/20-x.conflist";
constexpr std::array kPaths{"/opt/cni/bin/p", "/opt/cni/bin/q", "/etc/cni/net.d/x.d/k", "/etc/made/deep/f",
                            kConfig};

bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

/// All that hosthook writes says OURS. All that the outsider writes has a mark that is used only once.
class History {
 public:
  History() {
    rewrite_primary();
    // The plugins of the chain entries and of the primary, which no recipe places.
    for (const char* plugin : {"/opt/cni/bin/r", "/opt/cni/bin/s", "/opt/cni/bin/site"}) {
      root_.write(plugin, "#!/bin/sh\n# " + new_mark());
      std::filesystem::permissions(root_.at(plugin), std::filesystem::perms::owner_all);
    }
  }

  void step(unsigned choice) {
    const unsigned rest = choice / 10;
    switch (choice % 10) {
      case 0:
      case 5:
        return uninstall_one(kNames.at(rest % kNames.size()));
      case 1:
      case 2:
        return write(kPaths.at(rest % kPaths.size()));
      case 3:
        return remove(kPaths.at(rest % kPaths.size()));
      case 4:
        return rest % 2 == 0 ? edit_primary() : rewrite_primary();
      default:
        return install_one(kNames.at(rest % kNames.size()), rest / 3);
    }
  }

  void finish() {
    // What one installation's config holds goes in the second round.
    for (const char* name : kNames) uninstall_one(name);
    for (const char* name : kNames) RC_ASSERT(run(uninstall(options_, {.name = name})) == 0);

    std::string everything;
    for (const char* dir : {"/opt", "/etc"}) {
      for (const auto& [path, text] : root_.files(dir)) {
        RC_LOG() << "left: " << path << ": " << text << '\n';
        RC_ASSERT(contains(text, "mark") && !contains(text, "OURS"));
        everything += text;
      }
    }
    for (const auto& [path, text] : latest_) RC_ASSERT(root_.read(path) == text);
    for (const std::string& path : deleted_) RC_ASSERT(!root_.exists(path));
    RC_ASSERT(contains(everything, primary_mark_));
    if (!edited_) RC_ASSERT(root_.read(kSingle) == single_config(primary_mark_) && !root_.exists(kList));
    if (!outsider_used_made_dir_) RC_ASSERT(!root_.exists("/etc/made"));
    RC_ASSERT(!root_.exists("/var/lib/hosthook/manifests") && !root_.exists("/var/lib/hosthook/backups"));
  }

 private:
  static std::string single_config(const std::string& name) {
    return fmt::format(R"({{"name":"{}","type":"site"}})", name);
  }
  static std::string list_config(const std::string& name, const char* type) {
    return fmt::format(R"({{"name":"{}","plugins":[{{"type":"{}"}}]}})", name, type);
  }
  std::string new_mark() { return fmt::format("mark{}.", ++marks_); }

  static int run(const Report& report) {
    RC_LOG() << render_text(report, false) << (report.error ? report.error->what + report.error->cause : "");
    RC_ASSERT(!report.error);
    return static_cast<int>(report.exit_code());
  }

  /// Each bit of `bits` picks a part of the recipe. Few versions, so that recipes often agree.
  void install_one(const std::string& name, unsigned bits) {
    const auto pick = [&] { return std::exchange(bits, bits / 2) % 2 == 1; };
    const auto version = [&] { return pick() ? "OURS" : "OURS-" + name; };
    std::map<std::string, std::string> files;
    for (const char* path : kPaths) {
      if (pick()) files[path] = path == kConfig ? list_config(version(), "p") : version();
    }
    if (const bool rarely = pick(); rarely && pick()) files[kSingle] = single_config(version());

    std::string recipe = "apiVersion: hosthook/v1\nname: " + name + "\nfiles:\n";
    for (const auto& [path, text] : files)
      recipe += fmt::format("- {{path: {}, content: '{}'}}\n", path, text);
    recipe += "chain:\n";
    for (const char* type : {"r", "s"}) {
      if (pick()) recipe += fmt::format("- {{type: {}, by: {}}}\n", type, version());
    }
    root_.write("/recipe.yaml", recipe);
    RC_LOG() << recipe;
    const int code = run(install(options_, {.recipe = root_.at("/recipe.yaml")}));
    files.erase(kSingle);  // It may have become a list.
    for (const auto& [path, text] : files) RC_ASSERT(root_.read(path) == text);
    if (code == 0) RC_ASSERT(run(status(options_, name)) == 0);
  }

  void uninstall_one(const std::string& name) { run(uninstall(options_, {.name = name})); }

  void write(const std::string& path) {
    RC_LOG() << "outsider writes " << path << '\n';
    latest_[path] = path == kConfig ? list_config(new_mark(), "site") : new_mark();
    root_.write(path, latest_[path]);
    deleted_.erase(path);
    outsider_used_made_dir_ = outsider_used_made_dir_ || path.starts_with("/etc/made");
  }

  /// Deleting our file brings the original back later. Deleting the outsider's own is for good, unless
  /// an installation still has an older original for that path.
  void remove(const std::string& path) {
    RC_LOG() << "outsider removes " << path << '\n';
    if (contains(root_.read(path), "mark")) {
      latest_.erase(path);
      const auto lists_path = [&](const auto& manifest) { return contains(manifest.second, path); };
      if (std::ranges::none_of(root_.files("/var/lib/hosthook/manifests"), lists_path)) deleted_.insert(path);
    }
    root_.remove(path);
  }

  void rewrite_primary() {
    RC_LOG() << "outsider rewrites the primary\n";
    primary_mark_ = new_mark();
    root_.write(kSingle, single_config(primary_mark_));
  }

  /// Edits whichever form the outsider's config has now, leaving chain entries in it.
  void edit_primary() {
    const char* path = root_.exists(kSingle) ? kSingle : kList;
    std::string text = root_.read(path);
    const std::size_t at = text.rfind(primary_mark_);
    if (at == std::string::npos) return;
    RC_LOG() << "outsider edits " << path << '\n';
    const std::size_t length = std::exchange(primary_mark_, new_mark()).size();
    root_.write(path, text.replace(at, length, primary_mark_));
    edited_ = edited_ || path == kList;
  }

  test::TempRoot root_;
  RunOptions options_{.node = {.root = root_.at("")}};
  int marks_ = 0;
  std::map<std::string, std::string> latest_;
  std::set<std::string> deleted_;
  std::string primary_mark_;
  bool edited_ = false;  ///< In its form as a list, which it then keeps.
  bool outsider_used_made_dir_ = false;
};

TEST(History, LeavesEveryOutsideChangeAndNothingOfOurs) {
  EXPECT_TRUE(test::holds(150, [] {
    const auto choice = rc::gen::resize(100, rc::gen::inRange(0U, 1U << 24U));
    History history;
    for (const unsigned step : *rc::gen::scale(0.3, rc::gen::container<std::vector<unsigned>>(choice)))
      history.step(step);
    history.finish();
  }));
}

}  // namespace
}  // namespace hosthook
