#pragma once

#include <string>

namespace hosthook::http {

/// The certificates that kubectl would trust if its kubeconfig named none, as PEM text. They come from the
/// distribution's bundle or else SSL_CERT_FILE, and from its directories or else those in SSL_CERT_DIR.
[[nodiscard]] std::string system_cas();

}  // namespace hosthook::http
