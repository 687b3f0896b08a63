#include <gtest/gtest.h>

#include "kinds/sysctls/host.hpp"

namespace hosthook::sysctl {
namespace {

TEST(Boot, ANewNamespaceEndsOnlyTheValuesThatBelongToOne) {
  const Boot before{.kernel = "same", .network = "1"};
  const Boot after{.kernel = "same", .network = "2"};
  const auto is_ended = [&](const char* file) {
    return before.of(HostPath::literal(file)) != after.of(HostPath::literal(file));
  };
  EXPECT_TRUE(is_ended("/proc/sys/net/ipv4/ip_forward"));
  EXPECT_TRUE(is_ended("/proc/sys/kernel/shmmax"));
  EXPECT_FALSE(is_ended("/proc/sys/vm/max_map_count"));
}

}  // namespace
}  // namespace hosthook::sysctl
