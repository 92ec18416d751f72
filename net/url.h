#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace trainrules {

// Escapes every byte but letters, digits, "-._~" and those in `keep`.
std::string PercentEncode(std::string_view text, std::string_view keep = "");
// As in a form, "+" is a space.
std::string FormDecode(std::string_view text);

struct Url {
  std::string scheme;     // In lower case.
  std::string authority;  // Host and port, with no user name or password.
  std::string path;       // With any query. Empty, or starts with "/" or "?".

  static std::optional<Url> Parse(std::string_view text);
  // An IPv6 address keeps its brackets.
  std::string_view host() const;
  // Safe to show: the rest of a URL can hold a secret.
  std::string Origin() const { return scheme + "://" + authority; }
};

}  // namespace trainrules
