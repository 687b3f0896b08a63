#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include <tl/expected.hpp>

namespace hosthook {

enum class Errc : std::uint8_t {
  BadInput,    ///< A flag, a recipe or a stored record is unusable. Nothing was changed.
  Changed,     ///< The node changed between planning and acting, so the run may plan again.
  Obstructed,  ///< Something is in the way that we will not follow, cross or replace (rule 8).
  Timeout,
  Unavailable,  ///< A server did not answer, or asked us to come back.
  Interrupted,
  System,
};

/// Says what failed, why, and what to do next. Code branches on `code` and `os_errno`, never on the text.
struct Error {
  Errc code = Errc::System;
  std::string what;
  std::string cause;
  std::string remedy;
  int os_errno = 0;
};

template <class T = void>
using Result = tl::expected<T, Error>;
using Failure = tl::unexpected<Error>;

[[nodiscard]] Failure fail(Errc code, std::string what, std::string cause, std::string remedy = {});

/// A failed system call, with the usual remedy for that `errno`.
[[nodiscard]] Failure os_error(int number, std::string what);

[[nodiscard]] Failure changed_meanwhile(const std::string& what);

template <class T>
T take(Result<T>&& result) {
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

}  // namespace hosthook

/// Yields the value of a `Result`, or returns its error from the calling function.
#define TRY(...)                                                      \
  __extension__({                                                     \
    auto tried = (__VA_ARGS__);                                       \
    if (!tried) return ::hosthook::Failure{std::move(tried.error())}; \
    ::hosthook::take(std::move(tried));                               \
  })
