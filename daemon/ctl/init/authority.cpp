#include "daemon/ctl/init/authority.hpp"

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "daemon/config/secret.hpp"
#include "daemon/ctl/failure.hpp"
#include "daemon/ctl/input.hpp"

namespace zabd::ctl {
namespace {

using PrivateKey = std::shared_ptr<EVP_PKEY>;
using Certificate = std::shared_ptr<X509>;

/// An expiry would stop every client at once, years after anyone remembers why.
constexpr auto authority_lifetime = std::chrono::floor<std::chrono::days>(std::chrono::years(50));
/// For machines whose clocks are behind.
constexpr std::chrono::days backdating{1};

void require_openssl(bool succeeded) {
  if (succeeded) return;
  throw std::runtime_error(
      fmt::format("cannot make a certificate: {}", ERR_error_string(ERR_get_error(), nullptr)));
}

PrivateKey new_private_key() {
  PrivateKey key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  require_openssl(key != nullptr);
  return key;
}

void set_days_from_now(ASN1_TIME* time, std::chrono::days days) {
  require_openssl(X509_time_adj_ex(time, static_cast<int>(days.count()), 0, nullptr) != nullptr);
}

Certificate draft_certificate(const std::string& name, EVP_PKEY* key, std::chrono::days lifetime) {
  constexpr int serial_bits = 127;
  Certificate draft(X509_new(), X509_free);
  const std::shared_ptr<BIGNUM> serial(BN_new(), BN_free);
  const std::vector<unsigned char> common_name(name.begin(), name.end());
  require_openssl(draft && serial && X509_set_version(draft.get(), X509_VERSION_3) == 1 &&
                  BN_rand(serial.get(), serial_bits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
                  BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(draft.get())) != nullptr &&
                  X509_NAME_add_entry_by_NID(X509_get_subject_name(draft.get()), NID_commonName,
                                             MBSTRING_UTF8, common_name.data(),
                                             static_cast<int>(name.size()), -1, 0) == 1 &&
                  X509_set_pubkey(draft.get(), key) == 1);
  set_days_from_now(X509_getm_notBefore(draft.get()), -backdating);
  set_days_from_now(X509_getm_notAfter(draft.get()), lifetime);
  return draft;
}

/// `value` is in the syntax of openssl.cnf.
void add_extension(X509* draft, X509* issuer, int kind, const char* value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, draft, nullptr, nullptr, 0);
  const std::shared_ptr<X509_EXTENSION> extension(
      X509V3_EXT_nconf_nid(nullptr, &context, kind, value), X509_EXTENSION_free);
  require_openssl(extension && X509_add_ext(draft, extension.get(), -1) == 1);
}

void sign_certificate(X509* draft, X509* issuer, EVP_PKEY* issuer_key) {
  require_openssl(X509_set_issuer_name(draft, X509_get_subject_name(issuer)) == 1);
  add_extension(draft, issuer, NID_subject_key_identifier, "hash");
  if (draft != issuer) add_extension(draft, issuer, NID_authority_key_identifier, "keyid,issuer");
  require_openssl(X509_sign(draft, issuer_key, EVP_sha256()) > 0);
}

std::string drain(BIO* memory) {
  std::string text(BIO_ctrl_pending(memory), '\0');
  BIO_read(memory, text.data(), static_cast<int>(text.size()));
  return text;
}

KeyPair in_pem(const X509* certificate, const EVP_PKEY* key) {
  const std::shared_ptr<BIO> memory(BIO_new(BIO_s_mem()), BIO_free);
  KeyPair pair;
  require_openssl(memory && PEM_write_bio_X509(memory.get(), certificate) == 1);
  pair.certificate = drain(memory.get());
  require_openssl(
      PEM_write_bio_PrivateKey(memory.get(), key, nullptr, nullptr, 0, nullptr, nullptr) == 1);
  pair.key = drain(memory.get());
  return pair;
}

/// For an encrypted key, OpenSSL asks for the passphrase on the terminal.
template <class Object>
Object* read_pem(const std::filesystem::path& file, std::string_view expected,
                 Object* (*parse)(BIO*, Object**, pem_password_cb*, void*)) {
  constexpr std::size_t longest_file = std::size_t{1} << 20U;
  const std::string text = read_text(file.native(), longest_file);
  const std::shared_ptr<BIO> memory(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())),
                                    BIO_free);
  Object* object = parse(memory.get(), nullptr, nullptr, nullptr);
  if (object == nullptr)
    throw bad_input("{} does not hold {} in PEM form", file.native(), expected);
  return object;
}

std::string alternative_name(const std::string& host) {
  const std::string without_zone = host.substr(0, host.find('%'));
  const std::shared_ptr<ASN1_OCTET_STRING> ip(a2i_IPADDRESS(without_zone.c_str()),
                                              ASN1_OCTET_STRING_free);
  return fmt::format("{}:{}", ip ? "IP" : "DNS", without_zone);
}

}  // namespace

Authority::Authority() : key_(new_private_key()) {
  // With a name of its own, another ensemble's CA is unknown rather than a forgery.
  certificate_ = draft_certificate(fmt::format("zabd CA {:.8}", config::new_secret()), key_.get(),
                                   authority_lifetime);
  X509* self = certificate_.get();
  add_extension(self, self, NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
  add_extension(self, self, NID_key_usage, "critical,keyCertSign,cRLSign");
  sign_certificate(self, self, key_.get());
}

Authority::Authority(const std::filesystem::path& directory)
    : key_(read_pem(directory / "ca.key", "a key", PEM_read_bio_PrivateKey), EVP_PKEY_free),
      certificate_(read_pem(directory / "ca.crt", "a certificate", PEM_read_bio_X509), X509_free) {
  if (X509_check_private_key(certificate_.get(), key_.get()) != 1) {
    throw bad_input("in {}, ca.key is not the key of ca.crt", directory.native());
  }
  if (X509_check_ca(certificate_.get()) == 0 ||
      X509_cmp_current_time(X509_get0_notAfter(certificate_.get())) <= 0) {
    throw bad_input("in {}, ca.crt has expired or is not a CA's", directory.native());
  }
}

KeyPair Authority::own() const {
  return in_pem(certificate_.get(), key_.get());
}

KeyPair Authority::issue_to_server(std::span<const std::string> hosts, Lifetime lifetime) const {
  std::vector<std::string> names;
  for (const std::string& host : hosts) {
    std::string name = alternative_name(host);
    if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  }
  return issue(hosts.front().substr(0, ub_common_name), "serverAuth",
               fmt::format("{}", fmt::join(names, ",")), lifetime);
}

KeyPair Authority::issue_to_client(const std::string& name, Lifetime lifetime) const {
  return issue(name, "clientAuth", "", lifetime);
}

KeyPair Authority::issue(const std::string& name, const char* purpose,
                         const std::string& alternative_names, Lifetime lifetime) const {
  const PrivateKey key = new_private_key();
  const Certificate issued =
      draft_certificate(name, key.get(), lifetime.value_or(authority_lifetime));
  X509* draft = issued.get();
  X509* issuer = certificate_.get();
  if (ASN1_TIME_compare(X509_get0_notAfter(draft), X509_get0_notAfter(issuer)) > 0) {
    require_openssl(X509_set1_notAfter(draft, X509_get0_notAfter(issuer)) == 1);
  }
  add_extension(draft, issuer, NID_basic_constraints, "critical,CA:FALSE");
  add_extension(draft, issuer, NID_key_usage, "critical,digitalSignature");
  add_extension(draft, issuer, NID_ext_key_usage, purpose);
  if (!alternative_names.empty()) {
    add_extension(draft, issuer, NID_subject_alt_name, alternative_names.c_str());
  }
  sign_certificate(draft, issuer, key_.get());
  return in_pem(draft, key.get());
}

}  // namespace zabd::ctl
