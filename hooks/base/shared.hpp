#pragma once

#include <memory>
#include <optional>
#include <utility>

namespace hosthook {

/// An optional value that cannot be changed, so that its copies can share it.
///
/// A run passes each of up to 50,000 files through five or six tables. This keeps what is large, or rarely
/// there, out of all but one of them.
template <class T>
class Shared {
 public:
  Shared() = default;
  Shared(std::nullopt_t /*nothing*/) {}
  Shared(T value) : value_{std::make_shared<const T>(std::move(value))} {}

  explicit operator bool() const { return value_ != nullptr; }
  const T& operator*() const { return *value_; }
  const T* operator->() const { return value_.get(); }

  friend bool operator==(const Shared& left, const Shared& right) {
    return left.value_ == right.value_ || (left && right && *left == *right);
  }

 private:
  std::shared_ptr<const T> value_;
};

}  // namespace hosthook
