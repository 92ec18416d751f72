#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

namespace trainrules {

// An output, an action or the state folder cannot be set up. The message holds no secret.
class DeliveryError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A value of the config that may come from the environment or a file, and so may be a secret.
struct Setting {
  std::string written;   // With ${NAME} or ${NAME:-default} still in it.
  bool is_file = false;  // `written` is the path of a file that holds the value.
  std::string value;     // Set by Resolve. It must reach no log and no state file.

  // Relative paths start at `folder`. Throws DeliveryError.
  void Resolve(const std::filesystem::path& folder);

  friend bool operator==(const Setting&, const Setting&) = default;
};

// Throws DeliveryError for a ${ that does not start a variable.
void CheckVariables(std::string_view written);

// `path` as a user means it in a config that lies in `folder`.
std::filesystem::path PathFrom(const std::filesystem::path& folder, std::string path);

}  // namespace trainrules
