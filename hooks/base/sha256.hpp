#pragma once

#include <memory>
#include <string>
#include <string_view>

struct SHA256state_st;

namespace hosthook {

class Sha256 {
 public:
  Sha256();
  void add(std::string_view bytes);
  /// The digest in lower-case hex. Call it once.
  [[nodiscard]] std::string finish();

 private:
  std::shared_ptr<SHA256state_st> state_;
};

[[nodiscard]] std::string sha256_of(std::string_view bytes);
[[nodiscard]] bool is_sha256(std::string_view text);

}  // namespace hosthook
