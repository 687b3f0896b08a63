#include "plan/paper_node.hpp"

#include <nlohmann/json.hpp>

namespace hosthook::test {
namespace {

bool is_in_state(const HostPath& path) { return HostPath::literal("/state").contains(path); }

std::vector<Action> actions_of(const Plan& plan) {
  std::vector<Action> actions;
  for (const Stage& stage : plan) actions.insert(actions.end(), stage.begin(), stage.end());
  return actions;
}

std::string short_name(const HostPath& path) {
  return is_in_state(path) ? split_path(path.str()).at(1) : path.str();
}

void find_matches(const Place& pattern, Snapshot& disk) {
  Matches matches;
  for (const auto& [path, seen] : disk.paths) {
    if (fits_pattern(pattern, path)) matches.paths.push_back(place_of(path.str()));
  }
  disk.matches[pattern.path] = matches;
}

}  // namespace

void PaperNode::write(const std::string& path, const std::string& text) {
  ++clock_;
  files_[HostPath::literal(path)] = {.text = text, .birth = {.inode = clock_, .time = {.seconds = clock_}}};
}

void PaperNode::edit_in_place(const std::string& path, const std::string& text) {
  files_.at(HostPath::literal(path)).text = text;
}

void PaperNode::rename(const std::string& from, const std::string& to) {
  files_[HostPath::literal(to)] = files_.at(HostPath::literal(from));
  remove(from);
}

void PaperNode::remove(const std::string& path) { files_.erase(HostPath::literal(path)); }

Files PaperNode::files() const {
  Files found;
  for (const auto& [path, file] : files_) {
    if (!is_in_state(path)) found[path.str()] = file.text;
  }
  return found;
}

bool PaperNode::has_state() const { return files().size() != files_.size(); }

void PaperNode::observe(const HostPath& path, const File& file, Survey& survey) const {
  survey.disk.paths[path] = {.state = Seen::State::Present,
                             .file = {.content = Content::of_text(file.text, file.mode),
                                      .birth = has_birth_times ? file.birth : Birth{}},
                             .stamp = {.inode = file.birth.inode, .size = file.text.size()}};
  survey.disk.texts.emplace(path, file.text);
  survey.disk.listings[path.parent()].value().push_back(path.name());

  const StateLayout& state = survey.dirs.state;
  if (path.parent() == state.backups().path) survey.stored.backups.insert(path.name());
  if (path.parent() == state.manifests().path && path.str().ends_with(StateLayout::kManifestSuffix)) {
    const Manifest manifest = parse_manifest(file.text).value();
    survey.stored.ledger[manifest.name] = manifest;
    survey.stored.written[manifest.name] = file.birth.time;
  }
  if (path.name() == StateLayout::kRecordName) {
    survey.stored.set_aside.push_back(parse_set_aside(file.text).value());
    survey.stored.folders.push_back(Place::at(path.parent()));
  }
}

Survey PaperNode::survey(const Wanted& wanted) const {
  const Place bin = Place::at(HostPath::literal("/bin"));
  const Place net = Place::at(HostPath::literal("/net"));
  Survey survey;
  survey.dirs = {
      .bin = bin, .net = net, .state = {.top = Place::at(HostPath::literal("/state"))}, .searched = {bin}};
  survey.net_dirs[net.path] = net;
  survey.network = network;
  survey.temp_prefix = survey.dirs.state.temp_prefix();
  survey.now = "2026-01-01T00:00:00Z";
  survey.clock = {.seconds = clock_, .nanoseconds = 1};
  for (const Place& base : {bin, net, survey.dirs.state.top}) {
    survey.disk.bases[base.path] = {.deepest = base.path, .identity = base.path.name()};
    survey.disk.listings.try_emplace(base.path);
  }
  for (const auto& [path, file] : files_) observe(path, file, survey);
  for (const auto& [path, pattern] : wanted.generated) find_matches(pattern.place, survey.disk);
  for (const auto& [name, manifest] : survey.stored.ledger) {
    for (const auto& [path, entry] : manifest.generated) find_matches(entry.place, survey.disk);
  }
  Kinds::each([&]<class K>(K) { K::follow(survey); });
  return survey;
}

Planned PaperNode::apply(Result<Planned> planned) {
  for (const Action& action : actions_of(planned.value().plan)) {
    if (const auto* removal = std::get_if<Remove>(&action)) files_.erase(removal->place.path);
    if (const auto* put = std::get_if<Put>(&action)) {
      const auto* copied = std::get_if<HostSource>(&put->image->source);
      const std::string text =
          copied != nullptr ? files_.at(copied->place.path).text : std::get<std::string>(put->image->source);
      write(put->place.path.str(), text);
      files_.at(put->place.path).mode = put->image->content.mode;
    }
  }
  return *std::move(planned);
}

Planned PaperNode::install(const std::string& name, const Wanted& wanted, const InstallMode& mode) {
  return apply(plan_install(survey(wanted), name, wanted, mode));
}

Planned PaperNode::uninstall(const std::string& name, const Wanted* adopted) {
  return apply(plan_uninstall(survey(adopted != nullptr ? *adopted : Wanted{}), name, adopted));
}

Planned PaperNode::restore() {
  const Survey seen = survey();
  return apply(plan_restore(seen, seen.stored.set_aside.at(0)));
}

Place place_of(const std::string& path) {
  const HostPath file = HostPath::literal(path);
  return Place::at(file.parent()) / file.name();
}

std::string config_calling(const std::vector<std::string>& plugins) {
  Json list = Json::array();
  for (const std::string& plugin : plugins) list.push_back({{"type", plugin}});
  return Json{{"cniVersion", "1.0.0"}, {"name", "pods"}, {"plugins", list}}.dump();
}

Wanted wanting(const Files& files, const std::vector<std::string>& patterns) {
  Wanted wanted;
  for (const auto& [path, text] : files) {
    wanted.paths[HostPath::literal(path)] = {
        .place = place_of(path), .image = Image{.content = Content::of_text(text, 0644), .source = text}};
  }
  for (const std::string& pattern : patterns)
    wanted.generated[HostPath::literal(pattern)] = {.place = place_of(pattern)};
  return wanted;
}

std::vector<std::string> steps_of(const Planned& planned) {
  std::vector<std::string> steps;
  for (const Action& action : actions_of(planned.plan)) {
    if (const auto* put = std::get_if<Put>(&action)) steps.push_back("write " + short_name(put->place.path));
    if (const auto* removal = std::get_if<Remove>(&action))
      steps.push_back("remove " + short_name(removal->place.path));
    if (const auto* teardown = std::get_if<TearDown>(&action))
      steps.push_back("tear down " + teardown->parts.front().object.name);
  }
  return steps;
}

std::optional<Warrant::Ground> ground_for(const Planned& planned, const std::string& path) {
  for (const Action& action : actions_of(planned.plan)) {
    if (const auto* put = std::get_if<Put>(&action); put != nullptr && put->place.path.str() == path)
      return put->warrant.ground();
    if (const auto* gone = std::get_if<Remove>(&action); gone != nullptr && gone->place.path.str() == path)
      return gone->warrant.ground();
  }
  return std::nullopt;
}

std::vector<Verdict> verdicts_on(const std::vector<Line>& lines, const std::string& name) {
  std::vector<Verdict> verdicts;
  for (const Line& line : lines) {
    if (line.subject().name == name) verdicts.push_back(line.verdict);
  }
  return verdicts;
}

}  // namespace hosthook::test
