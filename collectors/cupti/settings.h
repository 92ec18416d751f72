#pragma once

#include <string>

namespace trainrules::cupti {

struct Settings {
  std::string folder;   // Absolute. Empty if none is given.
  std::string library;  // Empty to search for libcupti.
  std::string rank;
  double duty = 0.1;
  double window_seconds = 2;
  std::string error;  // Why nothing can be traced with these settings.

  static Settings FromEnvironment();
};

// Empty if it is not set.
std::string EnvironmentValue(const char* name);

}  // namespace trainrules::cupti
