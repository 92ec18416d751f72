#include "outputs/status/status_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "model/format.h"
#include "model/text.h"

namespace trainrules {
namespace {

// With these, the view fits a terminal of 24 rows.
constexpr size_t kMostRuns = 5;
constexpr size_t kMostAlerts = 5;
constexpr size_t kMostOutputs = 3;

// Each line takes one row, so that the rows to erase can be counted.
class Lines {
 public:
  explicit Lines(const Terminal& terminal) : terminal_(terminal) {}

  void Add(std::string_view text, std::optional<Ink> ink = std::nullopt) {
    const std::string line = Fitted(Printable(text));
    lines_.push_back(ink ? terminal_.Paint(*ink, line) : line);
  }

  template <typename Item, typename AddItem>
  void AddFirst(size_t most, const std::vector<const Item*>& items, const AddItem& add) {
    for (size_t i = 0; i < std::min(most, items.size()); ++i) add(*items[i]);
    if (items.size() > most) Add(fmt::format("  and {} more", items.size() - most), Ink::kDim);
  }

  std::vector<std::string> Take() { return std::move(lines_); }

 private:
  std::string Fitted(const std::string& line) const {
    if (CountCharacters(line) < terminal_.width) return line;
    size_t end = 0;
    for (size_t count = 2; count < terminal_.width; ++count) {
      end += Utf8SequenceLength(std::string_view(line).substr(end));
    }
    return line.substr(0, end) + "…";
  }

  const Terminal& terminal_;
  std::vector<std::string> lines_;
};

template <typename Item>
std::vector<const Item*> PointersTo(const std::vector<Item>& items) {
  std::vector<const Item*> pointers;
  pointers.reserve(items.size());
  for (const Item& item : items) pointers.push_back(&item);
  return pointers;
}

std::string Summary(const WatchStatus& status) {
  if (status.ready && status.runs.empty()) return "Waiting for data";
  const auto with_data = std::ranges::count_if(status.rules, [](const RuleOutcome& rule) {
    return rule.status != RuleOutcome::Status::kNoData;
  });
  return fmt::format("{} {}: {}, {}, {} of {} with data", status.ready ? "Watching" : "Reading",
                     FormatCount(status.runs.size(), "run"), FormatCount(status.files, "file"),
                     FormatCount(status.samples, "sample"), with_data,
                     FormatCount(status.rules.size(), "rule"));
}

std::string Describe(const RunStatus& run) {
  std::vector<std::string> parts = {
      run.last_step == kNoStep ? "no step yet" : fmt::format("step {}", run.last_step)};
  if (run.ended) {
    parts.emplace_back("ended");
  } else if (run.idle_seconds >= 2) {
    parts.push_back(FormatDuration(std::floor(run.idle_seconds)) + " ago");
  }
  if (!run.ended && run.lag_seconds >= 2) {
    parts.push_back("read " + FormatDuration(std::floor(run.lag_seconds)) + " late");
  }
  return "  " + (run.name == "." ? "" : run.name + ": ") + Join(parts, ", ");
}

void AddAlert(const Alert& alert, Lines& lines) {
  constexpr std::array<Ink, 3> kInks = {Ink::kBlue, Ink::kYellow, Ink::kRed};
  std::string text = fmt::format("  {} {}", NameOf(alert.severity), alert.rule);
  if (alert.since_step != kNoStep) text += fmt::format(" since step {}", alert.since_step);
  if (alert.run != ".") text += " in " + alert.run;
  lines.Add(text + ": " + alert.message, kInks.at(static_cast<size_t>(alert.severity)));
}

void AddTroubles(const WatchStatus& status, const DeliveryCounts& delivery, Lines& lines) {
  std::vector<std::string> lost;
  for (const auto& [count, noun] : {std::pair(status.damaged_inputs, "damaged input"),
                                    std::pair(status.dropped_samples, "dropped sample"),
                                    std::pair(status.late_samples, "late sample")}) {
    if (count > 0) lost.push_back(FormatCount(count, noun));
  }
  if (!lost.empty()) lines.Add("Not judged: " + Join(lost, ", "), Ink::kYellow);

  auto failing = PointersTo(delivery.outputs);
  std::erase_if(failing, [](const OutputCounts* output) { return output->error.empty(); });
  lines.AddFirst(kMostOutputs, failing, [&](const OutputCounts& output) {
    lines.Add(fmt::format("Output {}, {} waiting: {}", output.name, output.pending, output.error),
              Ink::kYellow);
  });
  if (!delivery.state_error.empty()) {
    lines.Add("The state is not saved: " + delivery.state_error, Ink::kRed);
  }
}

}  // namespace

StatusView::StatusView(std::ostream& stream, const Terminal& terminal)
    : stream_(stream), terminal_(terminal) {}

void StatusView::Draw(const WatchStatus& status, const DeliveryCounts& delivery) {
  if (!terminal_.is_interactive) return;
  Lines lines(terminal_);
  lines.Add(Summary(status), Ink::kBold);
  auto runs = PointersTo(status.runs);
  std::ranges::stable_partition(runs, [](const RunStatus* run) { return !run->ended; });
  lines.AddFirst(kMostRuns, runs, [&](const RunStatus& run) { lines.Add(Describe(run)); });

  auto alerts = PointersTo(status.firing);
  std::ranges::stable_sort(alerts, std::greater(), &Alert::severity);
  if (!alerts.empty()) {
    lines.Add(FormatCount(alerts.size(), "alert") + " firing", Ink::kBold);
  } else if (!runs.empty()) {
    lines.Add("No alert is firing");
  }
  lines.AddFirst(kMostAlerts, alerts, [&](const Alert& alert) { AddAlert(alert, lines); });
  if (!status.recent.empty()) {
    const Alert& last = status.recent.back();
    lines.Add("Last resolved: " + last.rule + ": " + last.message, Ink::kDim);
  }
  AddTroubles(status, delivery, lines);

  std::vector<std::string> next = lines.Take();
  if (next == drawn_) return;
  // In one write, against flicker, and with wrapping off, for wide characters and a narrowed
  // window.
  stream_ << fmt::format("{}\x1b[?7l{}\n\x1b[?7h", Erasure(), Join(next, "\n")) << std::flush;
  drawn_ = std::move(next);
}

void StatusView::Erase() {
  if (drawn_.empty()) return;
  stream_ << Erasure() << std::flush;
  drawn_.clear();
}

std::string StatusView::Erasure() const {
  return drawn_.empty() ? "" : fmt::format("\r\x1b[{}A\x1b[J", drawn_.size());
}

}  // namespace trainrules
