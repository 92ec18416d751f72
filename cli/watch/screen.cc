#include "cli/watch/screen.h"

#include <fmt/core.h>

#include "outputs/alert_text.h"
#include "outputs/delivery/notice.h"
#include "outputs/report_text.h"

namespace trainrules {

void Screen::Print(const AlertChange& change) {
  const Alert& alert = change.alert;
  const Terminal& terminal = console_.out_terminal;
  std::string text;
  if (as_json_lines_) {
    text = AlertChangeAsJsonLine(change);
  } else if (change.state == AlertChange::State::kFiring) {
    text = AlertAsText(alert, {}, terminal) + "\n";
  } else {
    const int64_t step = alert.resolved.value_or(Point()).step;
    text = fmt::format("{} {}{}{}\n\n", terminal.Paint(Ink::kGreen, "RESOLVED"), alert.rule,
                       step == kNoStep ? "" : fmt::format(" at step {}", step),
                       alert.run == "." ? "" : " in run " + Printable(alert.run));
  }
  const std::lock_guard lock(mutex_);
  view_.Erase();
  console_.out << text << std::flush;
}

void Screen::Log(const std::string& text) {
  const std::lock_guard lock(mutex_);
  view_.Erase();
  console_.err << text << "\n" << std::flush;
}

void Screen::Draw(const WatchStatus& status, const DeliveryCounts& counts) {
  const std::lock_guard lock(mutex_);
  view_.Draw(status, counts);
}

void Screen::Conclude(const Report& report) {
  const std::lock_guard lock(mutex_);
  view_.Erase();
  const Terminal& terminal = as_json_lines_ ? console_.err_terminal : console_.out_terminal;
  (as_json_lines_ ? console_.err : console_.out) << ClosingText(report, terminal) << std::flush;
}

}  // namespace trainrules
