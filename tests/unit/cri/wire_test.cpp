#include "cri/wire.hpp"

#include <gtest/gtest.h>

namespace hosthook::cri {
namespace {

TEST(Wire, OnlyOneWholeFrameIsAReply) {
  const std::string body = frame("message");
  EXPECT_EQ(unframe(body), "message");
  for (std::size_t size = 0; size < body.size(); ++size) EXPECT_FALSE(unframe(body.substr(0, size))) << size;
  EXPECT_FALSE(unframe(body + body));
  EXPECT_FALSE(unframe('\1' + body.substr(1)));
}

TEST(Wire, ASandboxWithNoStateIsReadyAndOneWithNoIdIsRefused) {
  const auto sandboxes = read_sandboxes(request_for(request_for("id"))).value();
  ASSERT_EQ(sandboxes.size(), 1U);
  EXPECT_EQ(sandboxes[0].id, "id");
  EXPECT_TRUE(sandboxes[0].ready);
  EXPECT_FALSE(read_sandboxes(request_for("")));
}

}  // namespace
}  // namespace hosthook::cri
