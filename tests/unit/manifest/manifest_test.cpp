#include "manifest/manifest.hpp"

#include "manifest/set_aside.hpp"
#include "support/property.hpp"

namespace hosthook {
namespace {

const Place& somewhere() {
  static const Place place = Place::at(HostPath::literal("/base")) / "not \xff UTF-8";
  return place;
}

FileState some_file() {
  const Times times{.accessed = {.seconds = -1, .nanoseconds = 2}, .modified = {.seconds = 1LL << 40}};
  return {
      .content = Content::of_text("x", 04755),
      .attributes = {.uid = 4'000'000'000, .gid = 2, .times = times, .xattrs = {{"user.a", {'\0', '\xff'}}}},
      .birth = {.inode = 1ULL << 40, .time = {.seconds = 3, .nanoseconds = 4}}};
}

Manifest full_manifest() {
  const Place& place = somewhere();
  const Content link{.kind = FileType::Symlink, .target = "../\xfe"};
  const ChainEntry entry{.type = "t", .json = R"({"z":1,"type":"t"})"};
  Manifest manifest{.name = "n",
                    .phase = Phase::Uninstalling,
                    .serial = 7,
                    .updated = "now",
                    .writer = {.id = "pod", .since = "then"}};
  manifest.chain = {entry};
  manifest.chain_into = ChainInto::All;
  const std::string hash = some_file().content.sha256;
  manifest.own_configs = {{.name = "a.conf",
                           .sha256 = hash,
                           .meaning = hash,
                           .network = "n",
                           .version = "1.0.0",
                           .plugins = {"p"},
                           .entries = {hash}}};
  manifest.made_lists = {"a.conflist"};
  manifest.bases[place.base] = "1@2";
  manifest.disks[place.base] = HostPath::literal("/on/its/disk");
  manifest.payload_hash = "a hash";
  manifest.files[place.path] = {.place = place,
                                .placed = link,
                                .earlier = {some_file().content},
                                .original = Original{.file = some_file(), .adopted = true},
                                .plugin = true,
                                .kubeconfig = true,
                                .generated = true,
                                .held = true,
                                .if_absent = true};
  manifest.found[place.path] = {.place = place, .content = link, .if_absent = true};
  manifest.waiting_files[place.path] = {.place = place, .when = {.socket = place.path}};
  manifest.directories[place.path] = {.place = place, .adopted = true};
  manifest.generated[place.path] = {
      .place = place,
      .signature = {.plugins = {"p"}, .fields = {{"k", "v"}}},
      .predating = {{place.path, link}},
      .adopted = true,
      .began = Beginning{.time = {.seconds = 5, .nanoseconds = 6}, .exact = false},
      .inherited = {some_file().birth},
      .rewritten = {{.path = place.path, .content = link, .surely_older = false}},
      .neighbours = {{place.path, some_file().content.sha256}},
      .held = true};
  manifest.chained[place.path] = {
      .place = place,
      .converted_from = "x.conf",
      .network = "pods",
      .entries = {entry},
      .unchained = {{.sha256 = some_file().content.sha256, .times = some_file().attributes.times}},
      .adopted = true};
  manifest.sockets[place.path] = {.place = place};
  manifest.renames = {{.suffix = ".bak", .only_if_no_config = true}};
  manifest.renames_held = true;
  manifest.network = {{.kind = claim_kinds::kLink, .fields = {{"name", "demo*"}}}};
  manifest.older_network = {{.kind = claim_kinds::kLink, .name = "demo0"}};
  return manifest;
}

TEST(Manifest, EveryFieldSurvivesTheDisk) {
  EXPECT_TRUE(parse_manifest(serialize(full_manifest())).value() == full_manifest());
}

TEST(SetAside, EveryFieldSurvivesTheDisk) {
  const AsideItem item{
      .place = somewhere(), .file = some_file(), .reason = "r", .repaired_to = some_file().content.sha256};
  const SetAside record{
      .id = "i", .name = "n", .created = "c", .items = {item}, .disks = {{somewhere().base, HostPath{}}}};
  EXPECT_TRUE(parse_set_aside(serialize(record)).value() == record);
}

TEST(Manifest, AnyDamageIsRefusedOrGivesAManifestThatHoldsTogether) {
  const std::string whole = serialize(full_manifest());
  EXPECT_TRUE(test::holds(1000, [&] {
    std::string text = whole;
    const auto at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size()));
    text.replace(at, *rc::gen::inRange<std::size_t>(0, 9),
                 *rc::gen::element<std::string>("", "-", "\"", "null", "[]", "/../"));
    const auto manifest = parse_manifest(text);
    if (!manifest) {
      RC_ASSERT(!manifest.error().cause.empty());
      return;
    }
    for (const Place& place : manifest->places()) RC_ASSERT(place.base.contains(place.path));
    RC_ASSERT(parse_manifest(serialize(*manifest)).has_value());
  }));
}

}  // namespace
}  // namespace hosthook
