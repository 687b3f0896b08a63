#include "http/proxy.hpp"

#include <gtest/gtest.h>

namespace hosthook::http {
namespace {

bool bypasses(const char* host, const char* no_proxy) {
  return bypasses_proxy({.host = host, .port = "6443"}, no_proxy);
}

TEST(NoProxy, LoopbackNeedsNoEntry) {
  for (const char* host : {"localhost", "127.0.0.1", "127.9.9.9", "::1"}) EXPECT_TRUE(bypasses(host, ""));
  for (const char* host : {"a.localhost", "128.0.0.1", "::2", "api.example."})
    EXPECT_FALSE(bypasses(host, ","));
}

TEST(NoProxy, ADomainTakesInTheNamesBelowIt) {
  for (const char* entry : {"*", "example", ".example", "*.example", "x, API.Example ", "api.example:6443"})
    EXPECT_TRUE(bypasses("api.example", entry)) << entry;
  for (const char* entry : {"ample", ".api.example", "*.api.example", "api", "api.example:443", "*example"})
    EXPECT_FALSE(bypasses("api.example", entry)) << entry;
}

TEST(NoProxy, AnAddressIsMatchedAsANumber) {
  for (const char* entry : {"10.96.0.1", "10.96.0.1:6443", "10.96.0.0/12", "10.111.0.0/12", "0.0.0.0/0"})
    EXPECT_TRUE(bypasses("10.96.0.1", entry)) << entry;
  for (const char* entry : {"96.0.1", "10.96.0.1:443", "10.112.0.0/12", "10.96.0.1/33", "10.96.0.1/", "::/0"})
    EXPECT_FALSE(bypasses("10.96.0.1", entry)) << entry;
  for (const char* entry : {"fd00:0::1", "[fd00::1]:6443", "FD00::/8"})
    EXPECT_TRUE(bypasses("fd00::1", entry)) << entry;
  for (const char* entry : {"fd00::2", "[fd00::1]:443", "fe00::/8"})
    EXPECT_FALSE(bypasses("fd00::1", entry)) << entry;
}

}  // namespace
}  // namespace hosthook::http
