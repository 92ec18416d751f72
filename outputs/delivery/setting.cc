#include "outputs/delivery/setting.h"

#include <fcntl.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>

#include "model/text.h"
#include "outputs/descriptor.h"

namespace trainrules {
namespace {

bool IsVariableName(std::string_view name) {
  return !name.empty() && !IsDigit(name.front()) &&
         std::ranges::all_of(name, [](char c) { return IsLetter(c) || IsDigit(c) || c == '_'; });
}

// `look_up` gets a variable's name and, if it has one, its default.
template <typename LookUp>
std::string Expand(std::string_view text, const LookUp& look_up) {
  std::string result;
  while (!text.empty()) {
    if (!text.starts_with("${")) {
      const bool is_escape = text.starts_with("$${");
      result += is_escape ? "${" : text.substr(0, 1);
      text.remove_prefix(is_escape ? 3 : 1);
      continue;
    }
    const size_t end = text.find('}');
    const std::string_view inside = text.substr(2, end - 2);
    const size_t split = inside.find(":-");
    if (end == std::string_view::npos || !IsVariableName(inside.substr(0, split))) {
      throw DeliveryError("write a variable as ${NAME} or ${NAME:-default}, and a plain ${ as $${");
    }
    std::optional<std::string> fallback;
    if (split != std::string_view::npos) fallback = inside.substr(split + 2);
    result += look_up(std::string(inside.substr(0, split)), fallback);
    text.remove_prefix(end + 1);
  }
  return result;
}

std::string FromEnvironment(const std::string& name, const std::optional<std::string>& fallback) {
  const char* value = std::getenv(name.c_str());
  // A secret made with `echo` ends in a line break.
  if (value != nullptr && !Trim(value).empty()) return std::string(Trim(value));
  if (fallback) return *fallback;
  throw DeliveryError("the environment variable " + name +
                      (value == nullptr ? " is not set" : " is empty"));
}

}  // namespace

void Setting::Resolve(const std::filesystem::path& folder) {
  value = Expand(written, FromEnvironment);
  if (!is_file) return;
  try {
    value = Descriptor::Open(PathFrom(folder, value), O_RDONLY).ReadSmall();
  } catch (const std::system_error& error) {
    throw DeliveryError(written + ": " + error.what());
  }
  if (value.starts_with("\xEF\xBB\xBF")) value.erase(0, 3);
  if (value.find('\0') != std::string::npos) throw DeliveryError(written + " is not UTF-8 text");
  value = std::string(Trim(value));
  if (value.empty()) throw DeliveryError(written + " is empty");
}

void CheckVariables(std::string_view written) {
  Expand(written, [](const auto& /*name*/, const auto& /*fallback*/) { return ""; });
}

std::filesystem::path PathFrom(const std::filesystem::path& folder, std::string path) {
  const char* home = std::getenv("HOME");
  if (path.starts_with("~/") && home != nullptr) path.replace(0, 1, home);
  return folder / path;
}

}  // namespace trainrules
