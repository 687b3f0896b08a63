#include "host/mounts.hpp"

#include <gtest/gtest.h>

namespace hosthook {
namespace {

TEST(Mountinfo, EscapesAreUndoneOnceAndOptionalFieldsSkipped) {
  const auto mounts =
      parse_mountinfo(R"(9 1 0:5 / /a\040b\134040 rw shared:1 master:2 - nfs4 server:/ rw)").value();
  ASSERT_EQ(mounts.size(), 1U);
  EXPECT_EQ(mounts[0].path.str(), R"(/a b\040)");
  EXPECT_EQ(mounts[0].type, "nfs4");
}

TEST(Mountinfo, ALineThatIsCutOffIsAnError) {
  for (const char* text : {"9 1", "9 1 0:5 / /a rw -", "9 1 0:5 / a rw - ext4"})
    EXPECT_FALSE(parse_mountinfo(text)) << text;
}

}  // namespace
}  // namespace hosthook
