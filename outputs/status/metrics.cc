#include "outputs/status/metrics.h"

#include <fmt/core.h>

#include <array>
#include <map>

#include "model/format.h"
#include "model/text.h"
#include "outputs/terminal.h"

namespace trainrules {
namespace {

std::string Label(std::string_view name, std::string_view value) {
  std::string label = std::string(name) + "=\"";
  for (const char c : Printable(value)) {
    if (c == '\\' || c == '"') label += '\\';
    label += c;
  }
  return label + '"';
}

// By labels, since a series must not appear twice.
using Values = std::map<std::string, double>;

class Exposition {
 public:
  // A name that ends in _total is a counter.
  void Add(std::string_view name, std::string_view help, const Values& values) {
    text_ += fmt::format("# HELP trainrules_{0} {1}\n# TYPE trainrules_{0} {2}\n", name, help,
                         name.ends_with("_total") ? "counter" : "gauge");
    for (const auto& [labels, value] : values) {
      if (!IsFinite(value)) continue;
      text_ += fmt::format("trainrules_{}{} {}\n", name, labels.empty() ? "" : "{" + labels + "}",
                           FormatExact(value));
    }
  }

  void Add(std::string_view name, std::string_view help, uint64_t value) {
    Add(name, help, Values{{"", static_cast<double>(value)}});
  }

  // One series for each item, labelled with its name.
  template <typename Item, typename Value>
  void AddEach(std::string_view name, std::string_view help, std::string_view label,
               const std::vector<Item>& items, Value Item::*member) {
    Values values;
    for (const Item& item : items) {
      values[Label(label, item.name)] = static_cast<double>(item.*member);
    }
    Add(name, help, values);
  }

  std::string Take() { return std::move(text_); }

 private:
  std::string text_;
};

void AddAlertsAndRules(const WatchStatus& status, Exposition& out) {
  constexpr std::array<std::string_view, 3> kStatuses = {"fired", "passed", "no_data"};
  Values firing;
  for (const Alert& alert : status.firing) {
    ++firing[Join(std::array{Label("rule", alert.rule), Label("run", alert.run),
                             Label("severity", NameOf(alert.severity))},
                  ",")];
  }
  out.Add("alerts_firing", "Alerts that are firing.", firing);
  Values rules;
  for (const RuleOutcome& rule : status.rules) {
    const std::string_view word = kStatuses.at(static_cast<size_t>(rule.status));
    rules[Label("rule", rule.name) + "," + Label("status", word)] = 1;
  }
  out.Add("rule_status", "1 for each rule's status: fired, passed or no_data.", rules);
}

void AddInputs(const WatchStatus& status, Exposition& out) {
  Values steps;
  for (const RunStatus& run : status.runs) {
    if (run.last_step != kNoStep)
      steps[Label("run", run.name)] = static_cast<double>(run.last_step);
  }
  out.Add("run_last_step", "The last step read.", steps);
  out.AddEach("run_lag_seconds", "How long the newest bytes waited before they were judged.", "run",
              status.runs, &RunStatus::lag_seconds);
  out.AddEach("run_idle_seconds", "Time since the last new step.", "run", status.runs,
              &RunStatus::idle_seconds);
  out.AddEach("run_ended", "1 once the run has ended.", "run", status.runs, &RunStatus::ended);
  out.Add("files", "Files that are followed.", status.files);
  out.Add("samples_total", "Samples read.", status.samples);
  out.Add("late_samples_total", "Samples that came after a join had stopped waiting.",
          status.late_samples);
  out.Add("dropped_samples_total", "Samples read but not judged.", status.dropped_samples);
  out.Add("damaged_inputs_total", "Places in files where data is lost.", status.damaged_inputs);
}

void AddDelivery(const DeliveryCounts& delivery, Exposition& out) {
  const auto add_outputs = [&](auto name, auto help, uint64_t OutputCounts::*member) {
    out.AddEach(name, help, "output", delivery.outputs, member);
  };
  add_outputs("output_pending", "Messages in the outbox.", &OutputCounts::pending);
  add_outputs("output_sent_total", "Messages delivered.", &OutputCounts::sent);
  add_outputs("output_folded_total", "Alerts not sent because their cause was.",
              &OutputCounts::folded);
  add_outputs("output_refused_total", "Messages refused for good.", &OutputCounts::refused);
  add_outputs("output_failed_attempts_total", "Attempts that failed.",
              &OutputCounts::failed_attempts);
  const auto add_actions = [&](auto name, auto help, uint64_t ActionCounts::*member) {
    out.AddEach(name, help, "action", delivery.actions, member);
  };
  add_actions("action_pending", "Actions that wait or are under way.", &ActionCounts::pending);
  add_actions("action_done_total", "Actions carried out.", &ActionCounts::done);
  add_actions("action_failed_total", "Actions that failed.", &ActionCounts::failed);
  out.Add("state_failing", "1 while the state folder cannot be written.",
          delivery.state_error.empty() ? 0 : 1);
}

}  // namespace

std::string MetricsText(const WatchStatus& status, const DeliveryCounts& delivery) {
  Exposition out;
  out.Add("ready", "1 once what was on disk at the start has been judged.", status.ready ? 1 : 0);
  AddAlertsAndRules(status, out);
  AddInputs(status, out);
  AddDelivery(delivery, out);
  return out.Take();
}

}  // namespace trainrules
