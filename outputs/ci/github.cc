#include "outputs/ci/github.h"

#include <fmt/core.h>

#include <map>
#include <random>

#include "model/text.h"
#include "outputs/channels/bodies.h"
#include "outputs/ci/summary.h"
#include "outputs/terminal.h"

namespace trainrules {
namespace {

std::string Escaped(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    const bool is_special = special.find(c) != std::string_view::npos;
    escaped += is_special ? fmt::format("%{:02X}", int{c}) : std::string(1, c);
  }
  return escaped;
}

std::string Annotation(std::string_view level, std::string_view title, std::string_view message,
                       std::string_view more) {
  std::string text = Shortened(Printable(message), 2000);
  if (!more.empty()) text += "\n" + Shortened(Printable(more), 2000);
  return fmt::format("::{} title={}::{}\n", level, Escaped(Printable(title), "%:,"),
                     Escaped(text, "%\n"));
}

}  // namespace

std::string ReportAsAnnotations(const Report& report) {
  constexpr int kMostOfALevel = 10;
  std::map<std::string_view, int> counts;
  std::string text;
  if (!report.not_judged.empty()) {
    text = Annotation("error", "Training could not be judged", Join(report.not_judged, "; "), "");
    ++counts["error"];
  }
  for (const Alert* alert : WorstFirst(report)) {
    std::string_view level =
        alert->waiver || alert->severity == Severity::kInfo ? "notice" : "warning";
    if (alert->Fails(report.fail_on)) level = "error";
    if (++counts[level] > kMostOfALevel) continue;
    text += Annotation(level, Title(*alert), alert->message,
                       alert->waiver ? Describe(*alert->waiver) : alert->advice);
  }
  return text;
}

std::string WithCommandsStopped(const std::string& text) {
  std::random_device random;
  const std::string token = fmt::format("trainrules-{:08x}{:08x}", random(), random());
  return fmt::format("::stop-commands::{0}\n{1}::{0}::\n", token, text);
}

}  // namespace trainrules
