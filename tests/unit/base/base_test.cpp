#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/path.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "base/yaml.hpp"

namespace hosthook {
namespace {

HostPath path(const char* text) { return HostPath::literal(text); }

std::string as_json(const std::string& yaml) {
  const auto parsed = parse_yaml(yaml, limits::kMiB);
  return parsed ? dump_json(yaml_to_json(*parsed)) : parsed.error().cause;
}

TEST(HostPath, IsAbsoluteAndPlainFromConstruction) {
  EXPECT_EQ(path("//a/./b//").str(), "/a/b");
  for (const auto& bad : {std::string{"a"}, std::string{}, std::string{"/a/../b"}, std::string{"/a\0b", 4},
                          "/" + std::string(256, 'n')}) {
    EXPECT_FALSE(HostPath::parse(bad)) << bad;
  }
  EXPECT_THROW(static_cast<void>(path("/a") / ".."), std::invalid_argument);
}

TEST(HostPath, ContainsOnlyWholeNames) {
  EXPECT_TRUE(path("/").contains(path("/a")));
  EXPECT_TRUE(path("/a").contains(path("/a")));
  EXPECT_FALSE(path("/a").contains(path("/ab")));
  EXPECT_EQ(path("/a/b/c").moved(path("/a"), path("/x/y")), path("/x/y/b/c"));
}

TEST(HostPath, ALinkNeverLeadsAboveTheRoot) {
  EXPECT_EQ(path("/a/b").follow("../../../../c"), path("/c"));
  EXPECT_EQ(path("/a/b").follow("/c"), path("/c"));
}

TEST(NamePattern, OnlyTheStarIsSpecial) {
  EXPECT_TRUE(name_matches("*", ".hidden"));
  EXPECT_TRUE(name_matches("a*b*b", "abb"));
  EXPECT_FALSE(name_matches("ab*ba", "aba"));
  EXPECT_FALSE(name_matches("a?", "ab"));
  EXPECT_TRUE(name_matches("[a]*", "[a]"));
}

TEST(Sha256, MatchesThePublishedVector) {
  EXPECT_EQ(sha256_of("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

TEST(Text, StaysTextOnATerminalAndInAShell) {
  EXPECT_EQ(printable("é \"a\"\n\x1b[2J\xff"), R"(é "a"\n\x1b[2J\xff)");
  EXPECT_EQ(shell_line({"a", "", "b c", "it's $(x)"}), R"sh(a '' 'b c' 'it'"'"'s $(x)')sh");
}

TEST(Text, Base64GivesBackEveryLength) {
  for (std::string bytes; bytes.size() < 8; bytes += static_cast<char>(bytes.size() * 90)) {
    EXPECT_EQ(from_base64(to_base64(bytes)), bytes);
  }
  EXPECT_FALSE(from_base64("no!"));
}

TEST(Duration, ReadsWhatHelmAndPeopleWrite) {
  EXPECT_EQ(parse_duration("90").value(), std::chrono::seconds{90});
  EXPECT_EQ(parse_duration("1m30s").value(), std::chrono::seconds{90});
  EXPECT_EQ(parse_duration("0.5s").value(), parse_duration("500ms").value());
  for (const char* bad : {"", "s", "-1s", "1 s", "1d", "nan", "99999999h"})
    EXPECT_FALSE(parse_duration(bad)) << bad;
}

TEST(Json, AnErrorNamesTheLineAndNeverQuotesTheInput) {
  EXPECT_EQ(parse_json("{\n\"token\": secret}").error().cause, "line 2 is not valid JSON");
  EXPECT_EQ(parse_json("[1e999]").error().cause, "a number in it is too large");
  EXPECT_TRUE(parse_json("\"" + std::string(100, '[') + "\""));
}

TEST(Yaml, ExpandsAliasesAndMergeKeys) {
  EXPECT_EQ(as_json("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}"), R"({"a":{"x":1,"y":2},"b":{"y":3,"x":1}})");
}

TEST(Yaml, TypesOnlyPlainScalars) {
  EXPECT_EQ(as_json("[+1, 0x10, 1e3, 1.2.3, -, ~, False, no, !!str 1, '~']"),
            R"([1,16,1000.0,"1.2.3","-",null,false,"no","1","~"])");
}

TEST(Yaml, CountsDepthThroughAliases) {
  const std::string deep = std::string(40, '[') + "*a" + std::string(40, ']');
  EXPECT_EQ(as_json("a: &a " + std::string(40, '[') + std::string(40, ']') + "\nb: " + deep),
            "line 2: it nests deeper than 64 levels");
}

}  // namespace
}  // namespace hosthook
