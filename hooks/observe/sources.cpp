#include "observe/sources.hpp"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/limits.hpp"
#include "base/sha256.hpp"
#include "base/yaml.hpp"
#include "cni/config.hpp"
#include "host/clock.hpp"
#include "host/executable.hpp"
#include "host/local.hpp"

namespace hosthook {
namespace {

constexpr const char* kSourceDirVariable = "HOSTHOOK_SOURCE_DIR";

Failure source_error(const std::string& origin, int line, const Error& error) {
  const std::string start = origin.starts_with(kFromEnvironment)
                                ? fmt::format("{} or else the working directory", kSourceDirVariable)
                                : "the recipe";
  return error_at(
      line, fmt::format("{}: {}", error.what, error.cause),
      fmt::format("'from' is absolute, or relative to {}, and is not looked up under --root; in a "
                  "pod, it has to be in the image or a volume",
                  start));
}

std::string source_path(const FileRule& rule, const std::string& origin) {
  const std::string dir = local::environment(kSourceDirVariable).value_or("");
  const bool from_dir = origin.starts_with(kFromEnvironment) && !dir.empty();
  const std::string path = local::beside(from_dir ? dir + "/recipe" : origin, rule.value);
  // A Secret's or ConfigMap's volume has its files behind this symlink. The rest is the kubelet's
  // bookkeeping.
  const std::string data = path + "/..data";
  return local::stamp_of(data) ? data : path;
}

/// A config is kept as text, since plans depend on what it says. Anything else is only hashed.
Result<> read_source(Shared<Image>& listed, bool config) {
  Image image = *listed;
  auto& source = std::get<LocalSource>(image.source);
  const Fd file = TRY(local::open_regular(source.path));
  source.stamp = TRY(file.stat()).stamp;
  if (config && source.stamp.size <= limits::kConfigBytes) {
    std::string text = TRY(file.read_all(limits::kConfigBytes));
    image.content = Content::of_text(text, image.content.mode);
    image.source = std::move(text);
  } else {
    image.content.sha256 = TRY(file.hash());
  }
  listed = std::move(image);
  return {};
}

/// A file that is written in place is incomplete for a while.
bool has_just_changed(const Stamp& stamp) {
  using std::chrono::nanoseconds, std::chrono::seconds;
  const Timestamp now = clock_now();
  const auto age = seconds{now.seconds - stamp.changed.seconds} + nanoseconds{now.nanoseconds} -
                   nanoseconds{stamp.changed.nanoseconds};
  return std::chrono::abs(age) < Duration{500};
}

std::optional<std::string> defect_of(const HostPath& config, const Image& image) {
  const auto* text = std::get_if<std::string>(&image.source);
  return text != nullptr ? cni::defect(config.name(), *text) : "it is too large";
}

/// Follows the source of one of the recipe's files.
class SourceFollower {
 public:
  SourceFollower(const FileRule& rule, const NodeDirs& dirs, Renewal& renewal)
      : rule_{&rule}, dirs_{&dirs}, renewal_{&renewal} {}

  /// An item that has left a directory stays, since upkeep drops no claim (rule 14).
  void follow(const std::string& origin, std::vector<Payload::Item>& items) {
    auto listed = list_items(*rule_, origin, false);
    if (!listed) return complain(rule_->where.path, listed.error().cause);
    std::map<std::vector<std::string>, Payload::Item> known;
    for (const Payload::Item& item : items) known[item.names] = item;
    if (!has_same_shape(known, *listed)) return;

    for (const Payload::Item& item : items) {
      if (!std::ranges::binary_search(*listed, item.names, {}, &Payload::Item::names))
        complain(destination_of(*rule_, item), "it has left " + rule_->value);
    }
    for (Payload::Item& item : *listed) {
      const auto old = known.find(item.names);
      if (read(item, old != known.end() ? old->second.image : Shared<Image>{})) known[item.names] = item;
    }
    items.clear();
    for (auto& [names, item] : known) items.push_back(std::move(item));
  }

 private:
  void complain(const HostPath& path, const std::string& why) const {
    renewal_->problems.push_back(fmt::format("{} does not follow its source: {}", path.str(), why));
  }

  [[nodiscard]] bool has_same_shape(const std::map<std::vector<std::string>, Payload::Item>& known,
                                    const std::vector<Payload::Item>& listed) const {
    const auto is_directory = [](const Payload::Item& item) {
      return item.image->content.kind == FileType::Directory;
    };
    const auto changed = std::ranges::find_if(listed, [&](const Payload::Item& item) {
      const auto old = known.find(item.names);
      return old != known.end() && is_directory(old->second) != is_directory(item);
    });
    if (changed == listed.end()) return true;
    complain(destination_of(*rule_, *changed),
             fmt::format("that is now {}", describe(changed->image->content.kind)));
    return false;
  }

  /// Tells whether the item is to take the place of `old`.
  bool read(Payload::Item& item, const Shared<Image>& old) const {
    const auto* source = std::get_if<LocalSource>(&item.image->source);
    if (source == nullptr) return true;
    const Stamp stamp = local::stamp_of(source->path).value_or(Stamp{});
    const auto* hashed = old ? std::get_if<LocalSource>(&old->source) : nullptr;
    if (hashed != nullptr && hashed->stamp == stamp) return false;
    if (has_just_changed(stamp)) {
      renewal_->unsettled = true;
      return false;
    }
    const HostPath path = destination_of(*rule_, item);
    const auto done = read_source(item.image, cni::is_config_name(path.name()));
    const auto why =
        done ? harm_of(path, *item.image, old, stamp) : done.error().what + ": " + done.error().cause;
    if (why) complain(path, *why);
    return !why;
  }

  /// Why the node would be the worse for these bytes, if so.
  [[nodiscard]] std::optional<std::string> harm_of(const HostPath& path, const Image& image,
                                                   const Shared<Image>& old, const Stamp& stamp) const {
    if (old && old->content.same_bytes(image.content)) return std::nullopt;
    const auto is_in = [](const Place& dir, const HostPath& inside) {
      return inside.parent() == dir.given || inside.parent() == dir.path;
    };
    if (is_in(dirs_->bin, path)) {
      const auto defect = read_program_head(head_of(image.source).value_or(""), stamp.size).defect;
      if (defect && *defect != kUnknownFormat) return "that " + *defect;
    }
    if (!cni::is_config_name(path.name())) return std::nullopt;
    // Below the net dir, a name does not tell a list's part from a plugin's own settings.
    const bool is_config =
        is_in(dirs_->net, path) || (is_in(dirs_->net, path.parent()) && old && !defect_of(path, *old));
    const auto defect = is_config ? defect_of(path, image) : std::nullopt;
    return defect ? std::optional{"no runtime would load that, since " + *defect} : std::nullopt;
  }

  const FileRule* rule_;
  const NodeDirs* dirs_;
  Renewal* renewal_;
};

}  // namespace

Result<std::vector<Payload::Item>> list_items(const FileRule& rule, const std::string& origin,
                                              bool paths_only) {
  using Items = std::vector<Payload::Item>;
  if (rule.source == FileRule::Source::Symlink) {
    return Items{{.image = Image{.content = {.kind = FileType::Symlink, .target = rule.value}}}};
  }
  if (rule.source == FileRule::Source::Content || rule.value.empty()) {
    return Items{{.image = Image{.content = Content::of_text(rule.value, rule.mode.value_or(0644)),
                                 .source = rule.value}}};
  }
  const auto tree = local::walk(source_path(rule, origin), limits::kPaths);
  if (!tree)
    return paths_only ? Result<Items>{Items{{.image = Image{}, .unlisted = true}}}
                      : source_error(origin, rule.where.line, tree.error());

  Items items;
  for (const auto& [path, names, content] : *tree) {
    if (content.kind == FileType::Special) {
      return error_at(rule.where.line, fmt::format("{} is {}", path, describe(content.kind)));
    }
    Image image{.content = content};
    if (content.kind == FileType::File) {
      image.content.mode = rule.mode.value_or(content.mode);
      image.source = LocalSource{.path = path};
    }
    items.push_back({.names = names, .image = std::move(image)});
  }
  return items;
}

Result<> read_sources(Payload& payload) {
  struct Job {
    Shared<Image>* image;
    bool config;
    int line;
    Result<> result;
  };
  std::vector<Job> jobs;
  for (std::size_t rule = 0; rule < payload.items.size(); ++rule) {
    const RecipePath& where = payload.recipe.files[rule].where;
    for (auto& [names, image, unlisted] : payload.items[rule]) {
      if (!std::holds_alternative<LocalSource>(image->source)) continue;
      const bool config = cni::is_config_name(names.empty() ? where.path.name() : names.back());
      jobs.push_back({.image = &image, .config = config, .line = where.line});
    }
  }
  local::in_parallel(jobs.size(), [&](const local::NextIndex& next) {
    while (const auto index = next())
      jobs[*index].result = read_source(*jobs[*index].image, jobs[*index].config);
  });
  for (const Job& job : jobs) {
    if (!job.result) return source_error(payload.recipe.origin, job.line, job.result.error());
  }
  return {};
}

Renewal follow_sources(Payload& payload, const NodeDirs& dirs) {
  Renewal renewal;
  for (std::size_t index = 0; index < payload.items.size(); ++index) {
    const FileRule& rule = payload.recipe.files[index];
    if (rule.source == FileRule::Source::From)
      SourceFollower{rule, dirs, renewal}.follow(payload.recipe.origin, payload.items[index]);
  }
  return renewal;
}

std::string fingerprint_of_sources(const Payload& payload,
                                   const std::function<void(const std::string& dir)>& watch) {
  Sha256 sum;
  for (const FileRule& rule : payload.recipe.files) {
    if (rule.source != FileRule::Source::From) continue;
    const std::string top = source_path(rule, payload.recipe.origin);
    std::ranges::for_each(local::directories_behind(top), watch);
    for (const auto& [path, names, content] :
         local::walk(top, limits::kPaths).value_or(std::vector<local::TreeEntry>{})) {
      if (content.kind == FileType::Directory) watch(path);
      const bool is_link = content.kind == FileType::Symlink;
      const Stamp stamp = is_link ? Stamp{} : local::stamp_of(path).value_or(Stamp{});
      sum.add(fmt::format("{} {} {}\n", path, content.target, to_string(stamp)));
    }
  }
  return sum.finish();
}

std::string to_string(const Stamp& stamp) {
  return fmt::format("{} {} {}.{}", stamp.inode, stamp.size, stamp.changed.seconds,
                     stamp.changed.nanoseconds);
}

HostPath destination_of(const FileRule& rule, const Payload::Item& item) {
  HostPath path = rule.where.path;
  for (const std::string& name : item.names) path = path / name;
  return path;
}

}  // namespace hosthook
