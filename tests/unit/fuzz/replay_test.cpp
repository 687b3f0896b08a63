#include <filesystem>
#include <fstream>
#include <iterator>

#include <gtest/gtest.h>

#include "targets.hpp"

namespace hosthook::fuzz {
namespace {

TEST(Fuzz, EverySeedAndPastFindingKeepsItsTargetsPromises) {
  for (const Target& target : kTargets) {
    int accepted = 0;
    for (const auto& file :
         std::filesystem::directory_iterator{std::filesystem::path{FUZZ_INPUTS} / target.name}) {
      std::ifstream stream{file.path(), std::ios::binary};
      ASSERT_TRUE(stream) << file.path();
      const std::string input{std::istreambuf_iterator{stream}, {}};
      EXPECT_NO_THROW(accepted += static_cast<int>(target.run(input))) << file.path();
    }
    EXPECT_GT(accepted, 0) << "no seed of " << target.name << " gets past its parser";
  }
}

}  // namespace
}  // namespace hosthook::fuzz
