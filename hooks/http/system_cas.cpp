#include "http/system_cas.hpp"

#include <memory>
#include <set>
#include <string_view>
#include <vector>

#include <boost/algorithm/string/split.hpp>
#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/limits.hpp"
#include "host/local.hpp"

namespace hosthook::http {
namespace {

std::vector<std::string> ca_bundles() {
  if (const std::string given = local::environment("SSL_CERT_FILE").value_or(""); !given.empty())
    return {given};
  return {"/etc/ssl/certs/ca-certificates.crt",                 // Debian and Ubuntu
          "/etc/pki/tls/certs/ca-bundle.crt",                   // Red Hat
          "/etc/ssl/ca-bundle.pem",                             // SUSE
          "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
          "/etc/ssl/cert.pem"};                                 // Alpine
}

std::vector<std::string> ca_directories() {
  std::vector<std::string> directories{"/etc/ssl/certs", "/etc/pki/tls/certs"};
  if (const std::string given = local::environment("SSL_CERT_DIR").value_or(""); !given.empty())
    boost::split(directories, given, [](char c) { return c == ':'; });
  return directories;
}

/// False if the file cannot be read.
bool add_certificates(std::set<std::string>& certificates, const std::string& file) {
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
  constexpr std::string_view kEnd = "-----END CERTIFICATE-----";
  const auto text = local::read(file, limits::kKubeconfigBytes);
  if (!text) return false;
  for (std::size_t from = 0, end = 0; (end = text->find(kEnd, from)) != std::string::npos;) {
    const std::string_view piece = std::string_view{*text}.substr(from, end + kEnd.size() - from);
    if (const std::size_t begin = piece.rfind(kBegin); begin != std::string_view::npos)
      certificates.emplace(piece.substr(begin));
    from += piece.size();
  }
  return true;
}

bool is_certificate(const std::string& pem) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> input{BIO_new_mem_buf(pem.c_str(), -1), BIO_free};
  const std::unique_ptr<X509, decltype(&X509_free)> parsed{
      PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr), X509_free};
  ERR_clear_error();
  return parsed != nullptr;
}

}  // namespace

std::string system_cas() {
  std::set<std::string> certificates;
  for (const std::string& bundle : ca_bundles()) {
    if (add_certificates(certificates, bundle)) break;
  }
  for (const std::string& directory : ca_directories()) {
    for (const auto& entry :
         local::walk(directory, limits::kPaths).value_or(std::vector<local::TreeEntry>{})) {
      if (entry.names.size() == 1) add_certificates(certificates, entry.path);
    }
  }
  // libcurl refuses all of them if one is damaged.
  std::string pem;
  for (const std::string& certificate : certificates) {
    if (is_certificate(certificate)) pem += certificate + '\n';
  }
  return pem;
}

}  // namespace hosthook::http
