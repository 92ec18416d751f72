#pragma once

#include <string>
#include <string_view>

#include "collectors/cupti/reducer.h"
#include "collectors/cupti/settings.h"

namespace trainrules::cupti {

// One process's log. Lines are gathered, and then written together.
class LogFile {
 public:
  LogFile(const Settings& settings, uint32_t cupti_version);

  void AddStep(const StepProfile& step);
  void AddWindow(const Summary& summary, const Reducer& reducer);
  void AddHeartbeat(bool is_tracing, double pending_seconds, const Reducer& reducer);
  void AddNotice(std::string_view text);

  // Throws std::runtime_error, once: after that it writes nothing.
  void Write();

 private:
  std::string folder_;
  std::string path_;
  std::string lines_;
  size_t names_written_ = 0;
  bool exists_ = false;
  bool has_failed_ = false;
};

}  // namespace trainrules::cupti
