#include "readers/console/console_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "model/text.h"
#include "readers/console/captured_output.h"
#include "readers/text/number.h"

namespace trainrules::console {
namespace {

bool EndsWith(const ParsedLine& parsed, std::string_view part) {
  return part.data() + part.size() == parsed.text.data() + parsed.text.size();
}

bool AreSame(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
}

// A pipeline stage that computes no loss prints -1, and a bar shows NaN before its first batch.
bool StandsInForLoss(const Reading& reading, const ParsedLine& parsed) {
  const bool before_first_batch = parsed.has_bar && parsed.step && parsed.step->value == 0;
  return IsLoss(reading.role) &&
         (reading.number.value == -1 || (before_first_batch && std::isnan(reading.number.value)));
}

// A training bar goes on showing the last evaluation and the last epoch's average.
bool StaysOnBar(const Reading& reading, const ParsedLine& parsed) {
  return parsed.has_bar &&
         (reading.named_phase > Phase::kTrain || reading.name.ends_with("_epoch"));
}

}  // namespace

ConsoleReader::ConsoleReader(const std::filesystem::path& path, const ReadContext& context,
                             Origin origin, const SourceSpec& source)
    : LineReader(path, context),
      origin_(std::move(origin)),
      step_key_(source.pattern.empty() ? source.step : ""),
      parser_(MakeLineParser(source)) {}

void ConsoleReader::OnLine(const Line& line, Batch& batch) {
  if (line.text.starts_with(kTimeMark)) {
    marked_time_ = PlainNumber(line.text.substr(kTimeMark.size()));
    return;
  }
  if (own_output_.Covers(line.text)) return;
  const ParsedLine* parsed = parser_->Parse(line.text);
  if (parsed == nullptr) return;
  const bool step_may_be_cut = parsed->step && EndsWith(*parsed, parsed->step->text);
  if (!line.terminated && (step_may_be_cut || !parsed->fault.empty())) {
    return NoteUnfinished(line, batch);
  }
  if (!parsed->fault.empty()) {
    const auto report = parsed->fault_is_damage ? &ProblemLog::Damage : &ProblemLog::Note;
    (problems().*report)(batch, line.offset,
                         fmt::format("line {}: {}", line.number, parsed->fault));
  }
  has_counter_ = has_counter_ || parsed->step;
  AddReadings(*parsed, line, batch);
}

void ConsoleReader::AddReadings(const ParsedLine& parsed, const Line& line, Batch& batch) {
  Worker& worker = WorkerNamed(parsed.worker);
  const StepAxis::Place place =
      worker.axis.PlaceOf(parsed, !parsed.step && RepeatsSeries(parsed, worker));
  const int64_t step = place.step;
  const double time = IsFinite(marked_time_) ? marked_time_ : TimeOf(parsed.text);
  problems().PassedStep(step);
  for (Reading reading : parsed.readings) {
    if (reading.phase == Phase::kNone && reading.named_phase == Phase::kNone) {
      reading.phase = place.phase;
    }
    auto entry = worker.tracks.find(std::tuple(reading.phase, reading.name));
    const Number& number = reading.number;
    if (entry == worker.tracks.end()) {
      if (StandsInForLoss(reading, parsed)) continue;
      const Track track{&Intern(reading, parsed.worker)};
      entry =
          worker.tracks.emplace(std::tuple(reading.phase, std::string(reading.name)), track).first;
    }
    Track& track = entry->second;
    // "0.1" at the very end may be the start of "0.125".
    if (!line.terminated && EndsWith(parsed, number.text) && IsFinite(number.value) &&
        number.text.size() < track.width) {
      return NoteUnfinished(line, batch);
    }
    // A bar is drawn many times a step, and two log handlers print each line twice.
    const bool is_echo = parsed.step && (step == track.step || StaysOnBar(reading, parsed));
    if (is_echo && AreSame(number.value, track.value) && !context().as_written) continue;
    track = {track.series, step, number.value, number.text.size()};
    batch.AddScalar(track.series, number.value, step, time);
    has_samples_ = true;
  }
}

void ConsoleReader::OnEnd(Batch& batch) {
  const auto counts_lines = [](const auto& entry) { return entry.second.axis.counts_lines(); };
  if (!has_samples_) {
    problems().Note(batch, std::nullopt, "no line holds metrics, as 'step 10 loss 0.532' does");
  } else if (!has_counter_ && !step_key_.empty()) {
    problems().Note(
        batch, std::nullopt,
        fmt::format("no line has the step key '{}', so steps count the lines of metrics",
                    step_key_));
  } else if (!has_counter_ && std::ranges::any_of(workers_, counts_lines)) {
    problems().Note(batch, std::nullopt, "no line has a step, so steps count the lines of metrics");
  }
}

bool ConsoleReader::RepeatsSeries(const ParsedLine& parsed, const Worker& worker) {
  return std::ranges::any_of(parsed.readings, [&](const Reading& reading) {
    const auto entry = worker.tracks.find(std::tuple(reading.phase, reading.name));
    return entry != worker.tracks.end() && entry->second.step == worker.axis.step();
  });
}

ConsoleReader::Worker& ConsoleReader::WorkerNamed(const std::string& name) {
  constexpr size_t kMostWorkers = 100'000;
  if (workers_.size() > kMostWorkers) throw ReadError("the lines name over 100,000 workers");
  return workers_[name];
}

const Series& ConsoleReader::Intern(const Reading& reading, const std::string& worker) {
  if (++series_count_ > kMostSeries) {
    throw ReadError(fmt::format(
        "the log has over 100,000 series; is the step part of a name such as '{}'?", reading.name));
  }
  SeriesKey key{std::string(reading.name), origin_.worker, "", origin_.label, origin_.mode};
  if (!worker.empty() && worker != key.worker)
    key.worker += key.worker.empty() ? worker : "/" + worker;
  if (reading.phase != Phase::kNone) {
    key.recorded_mode = reading.phase == Phase::kTrain ? Mode::kTrain : Mode::kEval;
  }
  // Validation and test are both evaluation, and must stay two series.
  if (reading.phase == Phase::kTest && key.label.empty()) key.label = "test";
  return context().series.Intern(key);
}

// A logger puts the time at the start, after at most its name and level.
double ConsoleReader::TimeOf(std::string_view text) {
  constexpr size_t kFurthestStart = 40;
  const size_t year = text.substr(0, kFurthestStart).find("20");
  if (year == std::string_view::npos) return kUnknown;
  text.remove_prefix(year);
  if (text.size() < 5 || (text[4] != '-' && text[4] != '/')) return kUnknown;
  return timestamps_.Take(text).value_or(kUnknown);
}

void ConsoleReader::NoteUnfinished(const Line& line, Batch& batch) {
  problems().Note(batch, line.offset, "the last line is unfinished; all before it was read");
}

}  // namespace trainrules::console
