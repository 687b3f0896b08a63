#include <gmock/gmock.h>

#include "cli/render.hpp"

namespace hosthook {
namespace {

Report status_of(int nodes) {
  Report report{.command = "cluster status"};
  for (int number = 0; number < nodes; ++number) {
    report.node_rows().push_back(
        {.node = "n" + std::to_string(number),
         .outcome = NodeRow::Outcome::Done,
         .detail = "4 ok",
         .installations = {{.name = "demo", .recipe_hash = number == 1 ? "old" : "new"}}});
  }
  return report;
}

TEST(ClusterText, ALargeClusterShowsEachResultOnce) {
  EXPECT_EQ(render_text(status_of(5000), false),
            "  done       4999 nodes (n0, n2, n3, n4, n5 and 4994 more)  4 ok\n"
            "      installed  demo, recipe hash new\n"
            "  done       n1  4 ok\n"
            "      installed  demo, recipe hash old\n");
}

TEST(ClusterText, ASmallOneShowsEachNode) {
  EXPECT_THAT(render_text(status_of(3), false), testing::HasSubstr("  done       n2  4 ok\n"));
}

}  // namespace
}  // namespace hosthook
