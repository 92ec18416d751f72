#include "collectors/cupti/settings.h"

#include <charconv>
#include <cstdlib>
#include <filesystem>

namespace trainrules::cupti {

std::string EnvironmentValue(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

Settings Settings::FromEnvironment() {
  Settings settings{.library = EnvironmentValue("TRAINRULES_CUPTI_LIBRARY")};
  for (const char* name : {"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}) {
    if (settings.rank.empty()) settings.rank = EnvironmentValue(name);
  }

  const auto read = [&](const char* name, double& number, double least, double most,
                        const char* advice) {
    const std::string text = EnvironmentValue(name);
    if (text.empty()) return;
    double value = 0;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, value).ptr == end && value >= least && value <= most) {
      number = value;
    } else {
      settings.error = std::string(name) + " cannot be '" + text + "'; give " + advice;
    }
  };
  read("TRAINRULES_CUPTI_DUTY", settings.duty, 0.001, 1, "a share from 0.001 to 1");
  read("TRAINRULES_CUPTI_WINDOW", settings.window_seconds, 0.05, 3600, "0.05 to 3600 seconds");

  // The trainer may change its working folder later.
  std::error_code ignored;
  settings.folder = std::filesystem::absolute(EnvironmentValue("TRAINRULES_CUPTI_DIR"), ignored);
  if (settings.folder.empty()) settings.error = "set TRAINRULES_CUPTI_DIR to a folder for the logs";
  return settings;
}

}  // namespace trainrules::cupti
