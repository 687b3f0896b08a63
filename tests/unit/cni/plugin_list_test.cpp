#include "cni/plugin_list.hpp"

#include "cni/config.hpp"
#include "support/property.hpp"

namespace hosthook::cni {
namespace {

ChainEntry entry(const std::string& type) { return {.type = type, .json = R"({"type":")" + type + R"("})"}; }

/// Joins tokens with whatever white space an author might have used.
std::string spaced(const std::vector<std::string>& tokens) {
  std::string text;
  for (const std::string& token : tokens)
    text += token + *rc::gen::element<std::string>("", " ", "\n  ", "\r\n\t");
  return text;
}

void chain_and_unchain(PluginList& list) {
  std::vector<std::string> types{"a", "b", "c"};
  for (const std::string& type : types) list.append(entry(type));
  RC_ASSERT(!defect("x.conflist", list.text()));
  while (!types.empty()) {
    const std::string type = *rc::gen::elementOf(types);
    std::erase(types, type);
    list.remove(list.find_ours({entry(type)}).value_or(0));
  }
}

TEST(PluginList, RemovingInAnyOrderGivesBackTheExactBytes) {
  EXPECT_TRUE(test::holds(200, [] {
    const std::string text = spaced({"", "{", R"("name")", ":", R"("plugins")", ",", R"("plugins")", ":", "[",
                                     "{", R"("type":"x\"]")", "}", ",", R"({"type":"y","l":[{}]})", "]", ",",
                                     R"("z":[{"type":"a"}])", "}"});
    PluginList list = PluginList::parse(text).value();
    RC_ASSERT(list.size() == 2U);
    chain_and_unchain(list);
    RC_ASSERT(list.text() == text);
  }));
}

TEST(PluginList, UnwrappingGivesBackTheExactBytes) {
  EXPECT_TRUE(test::holds(200, [] {
    const std::string text = spaced({"", "{", R"("name")", ":", R"("n")", ",", R"("type":"x")", "}", ""});
    PluginList list = PluginList::wrap(text).value();
    chain_and_unchain(list);
    RC_ASSERT(list.unwrap().value_or("") == text);
  }));
}

TEST(PluginList, RefusesTwoListsRatherThanGuess) {
  const auto list = PluginList::parse(R"({"name":"n","plugins":[{"type":"a"}],"plugins":[{"type":"b"}]})");
  EXPECT_EQ(list.error().cause, "its key 'plugins' is repeated");
}

TEST(PluginList, TheFirstEntryAndAmbiguousEditsAreNeverOurs) {
  const auto list =
      PluginList::parse(R"({"name":"n","plugins":[{"type":"a"},{"type":"b","x":1},{"type":"b","x":2}]})");
  EXPECT_FALSE(list->find_ours({entry("a")}));
  EXPECT_FALSE(list->find_ours({entry("b")}));
  EXPECT_EQ(list->find_ours({{.type = "b", .json = R"({"x":1,"type":"b"})"}}), 1U);
}

TEST(Defect, AKeyOfATypeThatLibcniCannotDecodeIsOneButNullIsNot) {
  const auto in_list = [](const std::string& entry) { return R"({"name":"n","plugins":[)" + entry + "]}"; };
  for (const std::string member : {R"("cniVersion":1.0)", R"("name":5)", R"("ipam":"dhcp")",
                                   R"("ipam":{"type":1})", R"("dns":[])", R"("capabilities":{"a":"true"})"}) {
    EXPECT_TRUE(defect("x.conf", R"({"type":"a",)" + member + '}')) << member;
    EXPECT_TRUE(defect("x.conflist", in_list(R"({"type":"a",)" + member + '}'))) << member;
  }
  EXPECT_TRUE(defect("x.conflist", R"({"cniVersion":1.0,"name":"n","plugins":[{"type":"a"}]})"));
  EXPECT_FALSE(
      defect("x.conflist", in_list(R"({"type":"a","name":null,"ipam":null,"capabilities":{"a":null}})")));
}

TEST(Needs, FindsPluginsAndPathsEvenInABrokenConfig) {
  const Needs needs = needs_of(R"({"x: 1, "type" : "flannel", "kubeconfig": "/etc/k", "binDir": "/b/" )");
  EXPECT_EQ(needs.plugins, (std::set<std::string>{"bridge", "flannel", "host-local"}));
  EXPECT_EQ(needs.kubeconfigs, std::set<std::string>{"/etc/k"});
  EXPECT_EQ(needs.bin_dirs, std::set{HostPath::literal("/b")});
}

}  // namespace
}  // namespace hosthook::cni
