#include "outputs/delivery/notice.h"

#include <chrono>

#include "outputs/alert_text.h"
#include "outputs/json.h"

namespace trainrules {
namespace {

std::string AlertAsJson(const Alert& alert) {
  JsonWriter json(JsonWriter::Layout::kOneLine);
  WriteAlert(alert, json);
  std::string text = json.Take();
  text.pop_back();
  return text;
}

template <typename WriteKeys>
std::string WithMoreKeys(std::string_view object, const WriteKeys& write_keys) {
  JsonWriter more(JsonWriter::Layout::kOneLine);
  more.Object([&] { write_keys(more); });
  return std::string(object.substr(0, object.size() - 1)) + ", " + more.Take().substr(1);
}

}  // namespace

Notice MakeNotice(const Alert& alert, AlertChange::State state, std::string job) {
  // Silence is timed by this machine's clock, and dates from its start: a process that began since
  // then is a new launch, and not the one that fell silent.
  const bool is_silence =
      !alert.series.empty() && alert.series.front().In("clock") && IsKnown(alert.since_time);
  // Receivers break the lines themselves.
  const std::string text = AlertAsText(alert, {}, Terminal{.width = SIZE_MAX});
  const size_t heading_end = text.find('\n');
  return {.id = alert.id,
          .state = state,
          .job = std::move(job),
          .rule = alert.rule,
          .run = alert.run,
          .severity = alert.severity,
          .caused_by = alert.caused_by,
          .is_over = alert.resolved.has_value(),
          .raised_at = is_silence ? alert.since_time : WallClock(),
          .heading = text.substr(0, heading_end),
          .message = Printable(alert.message),
          .text = text.substr(heading_end + 1),
          .json = AlertAsJson(alert)};
}

Notice ForgottenNotice(Notice firing) {
  firing.state = AlertChange::State::kResolved;
  firing.is_over = true;
  firing.text = "  " + firing.message + "\n  The watcher started again and no longer finds this.\n";
  return firing;
}

std::string TitleOf(const Notice& notice) {
  const std::string title = (notice.is_firing() ? "" : "Resolved: ") + notice.heading;
  return notice.job.empty() ? title : title + " (" + Printable(notice.job) + ")";
}

std::string NoticeAsJsonLine(const Notice& notice) {
  return WithMoreKeys(notice.json, [&](JsonWriter& json) {
    json.Key("state").String(NameOf(notice.state));
    json.Key("job").String(notice.job);
  });
}

std::string AlertChangeAsJsonLine(const AlertChange& change) {
  return WithMoreKeys(AlertAsJson(change.alert),
                      [&](JsonWriter& json) { json.Key("state").String(NameOf(change.state)); });
}

double WallClock() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace trainrules
