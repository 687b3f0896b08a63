#include "net/network.hpp"

#include <regex.h>

#include <gtest/gtest.h>

#include "net/sources.hpp"
#include "support/property.hpp"

namespace hosthook::net {
namespace {

std::vector<std::string> claimed(const std::string& dump, const NetworkClaim& claim) {
  const Network network{.parts = parse_firewall(dump, {.program = "fw"}).value()};
  std::vector<std::string> names;
  for (const Part* part : network.claimed_by({claim})) names.push_back(part->object.name);
  return names;
}

TEST(Claims, MatchAsTheSameRegularExpressionWould) {
  const auto text_of = [](const std::string& alphabet) {
    return *rc::gen::resize(8, rc::gen::container<std::string>(rc::gen::elementOf(alphabet)));
  };
  EXPECT_TRUE(test::holds(3000, [&] {
    const std::string pattern = text_of("ax1*#%");
    const std::string text = text_of("ax12");
    std::map<char, std::string> meanings{{'#', "[0-9]+"}, {'%', "[0-9a-f]"}, {'*', ".*"}};
    std::string expression = "^";
    for (const char symbol : pattern) expression += meanings.try_emplace(symbol, 1, symbol).first->second;
    regex_t compiled{};
    RC_ASSERT(::regcomp(&compiled, (expression + '$').c_str(), REG_EXTENDED | REG_NOSUB) == 0);
    const bool expected = ::regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
    ::regfree(&compiled);
    RC_ASSERT(claim_matches(pattern, text) == expected);
  }));
}

TEST(Firewall, AChainTakesItsJumpsButNoneInAnotherTableOrInsideAComment) {
  const std::string dump =
      "# a remark with a \" in it\n*nat\n:INPUT ACCEPT [0:0]\n:DEMO - [0:0]\n"
      "-A INPUT -m comment --comment \"x\n-A INPUT -j DEMO\n\" -j ACCEPT\n"
      "-A INPUT -g DEMO\n-A DEMO -j RETURN\nCOMMIT\n"
      "*filter\n-A INPUT -j DEMO\nCOMMIT\n";
  EXPECT_EQ(claimed(dump, {.kind = claim_kinds::kChain, .fields = {{"name", "DEMO"}}}),
            (std::vector<std::string>{"fw nat DEMO", "fw nat INPUT -g DEMO"}));
}

TEST(Firewall, ADumpThatIsCutOffOrIncompleteIsNotAnEmptyOne) {
  for (const char* dump : {"*nat\n:DEMO - [0:0]\n", "-A INPUT\n", "*nat\n-A INPUT --comment \"x\nCOMMIT\n",
                           "# Table `nat' is incompatible, use 'nft' tool.\n"})
    EXPECT_FALSE(parse_firewall(dump, {})) << dump;
}

}  // namespace
}  // namespace hosthook::net
