#include "base/sha256.hpp"

// The EVP interface reads the host's openssl.cnf, which may ask for providers that a static binary
// cannot load. Proving what is ours must not depend on that.
#define OPENSSL_SUPPRESS_DEPRECATED

#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

namespace hosthook {

Sha256::Sha256() : state_{std::make_shared<SHA256_CTX>()} { SHA256_Init(state_.get()); }

void Sha256::add(std::string_view bytes) { SHA256_Update(state_.get(), bytes.data(), bytes.size()); }

std::string Sha256::finish() {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Final(digest.data(), state_.get());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string sha256_of(std::string_view bytes) {
  Sha256 hash;
  hash.add(bytes);
  return hash.finish();
}

bool is_sha256(std::string_view text) {
  return text.size() == std::size_t{2} * SHA256_DIGEST_LENGTH &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace hosthook
