#pragma once

#include <cstdlib>
#include <sstream>
#include <utility>

#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace hosthook::test {

/// Checks a property on the same cases every time. RC_PARAMS="seed=7 max_success=5000" explores others.
template <class Property>
testing::AssertionResult holds(int cases, Property property) {
  rc::detail::TestParams params = rc::detail::configuration().testParams;
  if (std::getenv("RC_PARAMS") == nullptr) {
    params.seed = 1;
    params.maxSuccess = cases;
  }
  const auto result = rc::detail::checkTestable(std::move(property), rc::detail::TestMetadata{}, params);
  if (result.template is<rc::detail::SuccessResult>()) return testing::AssertionSuccess();
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  return testing::AssertionFailure() << message.str();
}

}  // namespace hosthook::test
