#include "daemon/security/subject.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <openssl/x509.h>

namespace zabd::security {
namespace {

constexpr std::array keyword_types{
    NID_commonName,  NID_localityName,  NID_stateOrProvinceName,    NID_organizationName,
    NID_countryName, NID_streetAddress, NID_organizationalUnitName, NID_domainComponent,
    NID_userId};

std::string escaped_value(std::string_view value) {
  const std::size_t first = value.find_first_not_of(" \r");
  const std::size_t last = value.find_last_not_of(" \r");
  std::string text;
  for (std::size_t index = 0; index < value.size(); ++index) {
    const char letter = value[index];
    const bool special = std::string_view(R"(,=+<>#;"\)").find(letter) != std::string_view::npos;
    if (special || index < first || index > last) text += '\\';
    text += letter == '\0' ? std::string_view("\\00") : std::string_view(&letter, 1);
  }
  return text;
}

std::optional<std::string> utf8_of(const ASN1_STRING* value) {
  unsigned char* bytes = nullptr;
  const int size = ASN1_STRING_to_UTF8(&bytes, value);
  if (size < 0) return std::nullopt;
  std::string text(bytes, bytes + size);
  OPENSSL_free(bytes);
  return text;
}

std::string der_in_hex(const ASN1_STRING* value) {
  unsigned char* bytes = nullptr;
  const int size = std::max(i2d_ASN1_PRINTABLE(value, &bytes), 0);
  std::string text = fmt::format("#{:02x}", fmt::join(bytes, bytes + size, ""));
  OPENSSL_free(bytes);
  return text;
}

std::string attribute_text(const X509_NAME_ENTRY* entry) {
  const ASN1_OBJECT* type = X509_NAME_ENTRY_get_object(entry);
  const ASN1_STRING* value = X509_NAME_ENTRY_get_data(entry);
  const int nid = OBJ_obj2nid(type);
  if (std::ranges::find(keyword_types, nid) == keyword_types.end()) {
    std::array<char, 256> oid{};
    OBJ_obj2txt(oid.data(), oid.size(), type, 1);
    return fmt::format("{}={}", oid.data(), der_in_hex(value));
  }
  const std::optional<std::string> text = utf8_of(value);
  return fmt::format("{}={}", absl::AsciiStrToUpper(OBJ_nid2sn(nid)),
                     text ? escaped_value(*text) : der_in_hex(value));
}

}  // namespace

std::string subject_of(const X509& certificate) {
  const X509_NAME* name = X509_get_subject_name(&certificate);
  std::vector<std::string> parts;
  int previous_set = -1;
  for (int index = 0; index < X509_NAME_entry_count(name); ++index) {
    const X509_NAME_ENTRY* entry = X509_NAME_get_entry(name, index);
    if (X509_NAME_ENTRY_set(entry) == previous_set) {
      parts.back() += '+' + attribute_text(entry);
    } else {
      parts.push_back(attribute_text(entry));
    }
    previous_set = X509_NAME_ENTRY_set(entry);
  }
  return fmt::format("{}", fmt::join(parts.rbegin(), parts.rend(), ","));
}

}  // namespace zabd::security
