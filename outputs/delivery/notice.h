#pragma once

#include <string>

#include "model/alert_change.h"

namespace trainrules {

// A change of an alert as the outbox keeps it: all that any output needs, and no secret.
struct Notice {
  std::string id;
  AlertChange::State state = AlertChange::State::kFiring;
  std::string job;
  std::string rule;
  std::string run;
  Severity severity = Severity::kWarning;
  std::string caused_by;
  bool is_over = false;  // `text` already tells how it ended.
  double raised_at = 0;  // Unix seconds by this machine's clock, when it was published as firing.
  std::string heading;   // The severity, rule and step.
  std::string message;
  std::string text;  // The lines that follow the heading on a terminal.
  std::string json;  // The alert on one line, without `state` and `job`.

  bool is_firing() const { return state == AlertChange::State::kFiring; }
};

Notice MakeNotice(const Alert& alert, AlertChange::State state, std::string job);
// For an alert that ends without word from its rule.
Notice ForgottenNotice(Notice firing);

// The heading with the state and the job, on one line.
std::string TitleOf(const Notice& notice);
// The alert with `state` and `job`, and a line ending.
std::string NoticeAsJsonLine(const Notice& notice);
// The alert with `state`, and a line ending.
std::string AlertChangeAsJsonLine(const AlertChange& change);

// Unix seconds.
double WallClock();

}  // namespace trainrules
