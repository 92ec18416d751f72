#include "readers/cupti/log_format.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "model/cupti_log.h"
#include "model/format.h"
#include "model/text.h"
#include "readers/profiles/json_scanner.h"
#include "readers/profiles/run_folder.h"
#include "readers/profiles/step_series.h"
#include "readers/text/line_reader.h"
#include "readers/text/number.h"

namespace trainrules {
namespace {

using profiles::JsonScanner;
using profiles::JsonValue;

// Every number in a log is a time, a count or a share.
double AmountOf(const JsonValue& value) {
  if (value.kind != JsonValue::Kind::kPlain) return kUnknown;
  const double number = PlainNumber(value.text);
  return IsFinite(number) && number >= 0 ? number : kUnknown;
}

// An object's members, scanned once.
class Members {
 public:
  explicit Members(std::string_view text) {
    JsonScanner scanner(text, JsonScanner::Quotes::kEscaped);
    const auto take = [&](std::string_view key) { return scanner.Value(values_[key]); };
    if (!scanner.Object(take) || scanner.Peek() != '\0') values_.clear();
  }

  JsonValue operator[](std::string_view key) const {
    const auto found = values_.find(key);
    return found == values_.end() ? JsonValue{} : found->second;
  }
  double Amount(std::string_view key) const { return AmountOf((*this)[key]); }
  std::string Text(std::string_view key) const { return (*this)[key].Decoded(); }

  Figures figures() const {
    Figures figures;
    for (const FigureInfo& info : AllFigures()) figures[info.figure] = Amount(info.key);
    return figures;
  }

 private:
  std::map<std::string_view, JsonValue> values_;
};

// Steps go to the rules as they come. Each window of tracing is a profile, so that memory does not
// follow the length of the job.
class LogReader : public LineReader {
 public:
  LogReader(const std::filesystem::path& path, const ReadContext& context, std::string worker)
      : LineReader(path, context), path_(path), worker_(std::move(worker)) {}

 private:
  static constexpr size_t kMostStepsInProfile = 10'000;

  void OnLine(const Line& line, Batch& batch) override {
    if (Trim(line.text).empty()) return;
    if (Take(Members(line.text), line.offset, batch)) return;
    if (line.terminated) {
      problems().Damage(batch, line.offset,
                        "skipped a line that is no record of the CUPTI library");
    } else {
      problems().Note(batch, line.offset, "the last line is unfinished");
    }
  }

  void OnEnd(Batch& batch) override {
    if (!profile_.steps.empty() || !profile_.remarks.empty()) EndProfile(batch);
  }

  bool Take(const Members& line, uint64_t offset, Batch& batch) {
    if (line.Text("format") == cupti::kLogFormat) return TakeHeader(line);
    const std::string type = line.Text("type");
    if (type == "name") return TakeName(line);
    if (type.empty() || !IsKnown(line.Amount("time"))) return false;
    if (type == "step") return TakeStep(line, batch);
    if (type == "window") return TakeWindow(line, batch);
    if (type == "heartbeat") TakeHeartbeat(line, offset, batch);
    if (type == "notice") Remark(line.Text("text"), offset, batch);
    return true;  // Later releases may add types without a new version.
  }

  bool TakeHeader(const Members& line) {
    if (line["version"].Integer() != cupti::kLogVersion) {
      throw ReadError(fmt::format("this CUPTI log has version {}, and only version {} can be read",
                                  FormatNumber(line.Amount("version")), cupti::kLogVersion));
    }
    if (worker_.empty()) worker_ = line.Text("rank");
    if (worker_.empty()) worker_ = "0";
    return true;
  }

  bool TakeName(const Members& line) {
    const int64_t id = line["id"].Integer().value_or(-1);
    if (id < 0 || std::cmp_greater_equal(id, cupti::kMostNames)) return false;
    names_[id] = line.Text("text");
    return true;
  }

  bool TakeStep(const Members& line, Batch& batch) {
    StepProfile step{.step = line["step"].Integer().value_or(kNoStep),
                     .device = line.Text("device"),
                     .time = line.Amount("time"),
                     .duration_us = line.Amount("duration_us"),
                     .cut_short = line["warm_up"].text == "true",
                     .figures = line.figures()};
    if (!(step.figures[Figure::kTime] > 0) || !IsKnown(step.figures[Figure::kBusy])) return false;
    for (const auto& [kind, key] : cupti::kCulpritKeys) {
      for (const JsonValue& item : line[key].Items()) {
        const std::vector<JsonValue> pair = item.Items();
        if (pair.size() != 2 || !IsKnown(AmountOf(pair[1]))) return false;
        step.culprits.push_back({kind, pair[0].Decoded(), AmountOf(pair[1])});
      }
    }
    profiles::StepSeries(worker_, context().series, batch).AddFigures(step);
    if (step.step != kNoStep) problems().PassedStep(step.step);
    profile_.steps.push_back(std::move(step));
    if (profile_.steps.size() == kMostStepsInProfile) EndProfile(batch);
    return true;
  }

  bool TakeWindow(const Members& line, Batch& batch) {
    std::vector<Cost> kernels;
    for (const JsonValue& item : line["kernels"].Items()) {
      const std::vector<JsonValue> row = item.Items();
      if (row.size() != 3) return false;
      const auto name = names_.find(row[0].Integer().value_or(-1));
      kernels.push_back({name == names_.end() ? "(name lost)" : name->second, AmountOf(row[1]),
                         AmountOf(row[2])});
    }
    profile_.costs[CostTable::kKernels] = std::move(kernels);
    for (const JsonValue& item : line["devices"].Items()) {
      const Members device(item.text);
      const auto count = [&](std::string_view key) {
        return static_cast<uint64_t>(std::max<int64_t>(device[key].Integer().value_or(0), 0));
      };
      profile_.devices.push_back(
          {device.Text("device"), "", device.figures(), count("copy_count"), count("fill_count")});
    }
    profile_.time = line.Amount("time");
    profile_.duration_us = line.Amount("duration_us");
    // What a kernel takes in a slice of time says nothing of its speed.
    const auto is_marked = [](const StepProfile& step) { return step.step != kNoStep; };
    if (std::ranges::any_of(profile_.steps, is_marked)) {
      profiles::StepSeries(worker_, context().series, batch).AddCosts(profile_);
    }
    EndProfile(batch);
    return true;
  }

  void TakeHeartbeat(const Members& line, uint64_t offset, Batch& batch) {
    profiles::StepSeries samples(worker_, context().series, batch);
    const StepProfile now{.time = line.Amount("time")};
    for (const char* key : {"tracing", "records", "dropped_records", "skipped_steps"}) {
      samples.Add(std::string("cupti/") + key, now, line.Amount(key));
    }
    samples.AddSeconds("cupti/pending", now, line.Amount("pending_us"));
    if (line.Amount("dropped_records") > 0 && !std::exchange(has_told_of_drops_, true)) {
      Remark(
          "CUPTI records were lost, so the steps that may lack some are left out; "
          "cupti/dropped_records and cupti/skipped_steps count them",
          offset, batch);
    }
  }

  void Remark(const std::string& text, uint64_t offset, Batch& batch) {
    problems().Note(batch, offset, text);
    if (profile_.remarks.size() < ProblemLog::kMostPerFile) profile_.remarks.push_back(text);
  }

  void EndProfile(Batch& batch) {
    profile_.path = path_;
    profile_.worker = worker_;
    batch.profiles.push_back(std::make_shared<const Profile>(std::exchange(profile_, {})));
  }

  std::string path_;
  std::string worker_;
  std::map<int64_t, std::string> names_;
  Profile profile_;
  bool has_told_of_drops_ = false;
};

class CuptiFormat : public Format {
 public:
  std::string_view name() const override { return "cupti"; }
  std::string_view description() const override { return "logs of trainrules' CUPTI library"; }

  std::optional<Claim> Recognise(Candidate& file) override {
    const std::string_view head = file.head();
    if (!head.starts_with('{') ||
        Members(head.substr(0, head.find('\n'))).Text("format") != cupti::kLogFormat) {
      return std::nullopt;
    }
    return Claim{.open =
                     [path = file.path()](const ReadContext& context, const Origin& origin) {
                       return std::make_unique<LogReader>(path, context, origin.worker);
                     },
                 .source = file.path(),
                 .folder = profiles::RunFolderOf(file),
                 .telemetry = true};
  }
};

}  // namespace

std::unique_ptr<Format> MakeCuptiFormat() { return std::make_unique<CuptiFormat>(); }

}  // namespace trainrules
