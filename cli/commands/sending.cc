#include "cli/commands/sending.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/causes_first.h"
#include "cli/config/delivery.h"
#include "model/format.h"
#include "outputs/channels/channel.h"
#include "outputs/delivery/dispatcher.h"

namespace trainrules {
namespace {

// Why it cannot be used, or "".
template <typename Spec>
std::string ProblemWith(const Spec& spec, const std::filesystem::path& folder) {
  try {
    Resolved(spec, folder);
    return "";
  } catch (const DeliveryError& error) {
    return Printable(error.what());
  }
}

std::string ProblemWithJob(DeliveryConfig delivery) {
  try {
    delivery.job.Resolve(delivery.folder);
    return "";
  } catch (const DeliveryError& error) {
    return "job: " + Printable(error.what());
  }
}

uint64_t CountPending(const Dispatcher& dispatcher) {
  uint64_t pending = 0;
  for (const OutputCounts& output : dispatcher.Counts().outputs) pending += output.pending;
  return pending;
}

// A slow receiver gets all its messages, and a dead one the time of one request.
void DrainWhileItMoves(Dispatcher& dispatcher, std::span<const OutputSpec> outputs) {
  double patience = 0;
  for (const OutputSpec& output : outputs) {
    const double spacing = output.per_minute > 0 ? 60 / output.per_minute : 0;
    patience = std::max(patience, output.timeout_seconds + spacing + 0.5);
  }
  for (uint64_t before = UINT64_MAX; CountPending(dispatcher) < before;) {
    before = CountPending(dispatcher);
    if (dispatcher.Drain(After(patience))) return;
  }
}

// Fires a made-up alert and, where it would stay open, resolves it.
Outcome SendTest(const OutputSpec& output, const std::string& job) {
  const Alert alert{
      .id = AlertId(".", "test", 0, static_cast<uint64_t>(WallClock() * 1e6)),
      .rule = "test",
      .run = ".",
      .severity = output.severity,
      .message = "This is a test by `rules check --send-test`. Nothing is wrong with the job."};
  Notice notice = MakeNotice(alert, AlertChange::State::kFiring, job);
  Outcome outcome;
  // On a thread for its blocked SIGPIPE.
  StartThread([&] {
    const Alarm never;
    outcome = Send(output, {notice}, never);
    const bool stays_open = output.kind == OutputSpec::Kind::kPagerDuty;
    if (outcome.kind != Outcome::Kind::kSent || !stays_open) return;
    notice.state = AlertChange::State::kResolved;
    outcome = Send(output, {notice}, never);
  }).join();
  return outcome;
}

}  // namespace

void DeliverAlerts(const Config& config, std::span<const Alert> alerts, Console& console) {
  if (config.delivery.outputs.empty()) return;
  DeliveryConfig delivery = DeliveryFor(config);
  delivery.actions.clear();
  const auto is_problem = [&](const std::string& problem, std::string_view outcome) {
    if (!problem.empty()) console.err << "rules: warning: " << problem << "; " << outcome << "\n";
    return !problem.empty();
  };
  if (is_problem(ProblemWithJob(delivery), "nothing is sent")) return;
  std::erase_if(delivery.outputs, [&](const OutputSpec& output) {
    return is_problem(ProblemWith(output, delivery.folder), "nothing is sent there");
  });
  if (alerts.empty() || delivery.outputs.empty()) return;

  console.out.flush();  // The verdict does not wait for receivers.
  DeliveryCounts counts;
  {
    Dispatcher dispatcher(delivery, {.log = [&](const std::string& line) {
                            console.err << "rules: " << line << "\n";
                          }});
    for (const Alert* alert : CausesFirst(alerts)) {
      dispatcher.Publish({*alert, AlertChange::State::kFiring});
      if (alert->resolved) dispatcher.Publish({*alert, AlertChange::State::kResolved});
    }
    DrainWhileItMoves(dispatcher, delivery.outputs);
    counts = dispatcher.Counts();
  }
  for (const OutputCounts& output : counts.outputs) {
    if (output.pending == 0) continue;
    console.err << fmt::format("rules: error: output {}: {} not delivered{}\n", output.name,
                               FormatCount(output.pending, "message"),
                               output.error.empty() ? "" : ": " + Printable(output.error));
  }
}

void WarnOfUnusableSettings(const Config& config, Console& console) {
  const DeliveryConfig& delivery = config.delivery;
  const auto warn = [&](const std::string& problem) {
    if (!problem.empty()) console.err << "rules: warning: " << problem << "\n";
  };
  warn(ProblemWithJob(delivery));
  for (const OutputSpec& output : delivery.outputs) warn(ProblemWith(output, delivery.folder));
  for (const ActionSpec& action : delivery.actions) warn(ProblemWith(action, delivery.folder));
}

bool SendTests(const Config& config, Console& console) {
  DeliveryConfig delivery = DeliveryFor(config);
  bool all_sent = true;
  for (const OutputSpec& output : delivery.outputs) {
    std::string error = "its settings are incomplete";
    if (ProblemWithJob(delivery).empty() && ProblemWith(output, delivery.folder).empty()) {
      delivery.job.Resolve(delivery.folder);
      error = SendTest(Resolved(output, delivery.folder), delivery.job.value).error;
    }
    const Terminal& terminal = console.out_terminal;
    console.out << "  " << output.name << ": "
                << (error.empty() ? terminal.Paint(Ink::kGreen, "sent")
                                  : terminal.Paint(Ink::kRed, "failed") + ": " + Printable(error))
                << "\n"
                << std::flush;
    all_sent &= error.empty();
  }
  return all_sent;
}

}  // namespace trainrules
