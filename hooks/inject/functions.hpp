#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

/// The functions of Helm's templates that the hosthook chart calls.
namespace hosthook::inject {

/// Throws for a name that it does not know.
[[nodiscard]] Json call(const std::string& name, const std::vector<Json>& arguments);

/// False for null, false, zero and whatever is empty.
[[nodiscard]] bool is_true(const Json& value);
/// What a template prints for a value.
[[nodiscard]] std::string text_of(const Json& value);

}  // namespace hosthook::inject
