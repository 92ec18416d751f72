#include "collectors/cupti/reducer.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <utility>

#include "model/device_work.h"

namespace trainrules::cupti {
namespace {

std::string Demangled(const std::string& name) {
  constexpr size_t kLongest = 4096;
  // A plain name such as "f" would be taken for that of a type.
  const std::unique_ptr<char, decltype([](char* text) { std::free(text); })> text(
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr)
                             : nullptr);
  return std::string(std::string_view(text ? text.get() : name.c_str()).substr(0, kLongest));
}

// Without the numbers of both calls, work counts as launched when it starts.
bool IsLaunchedBefore(const Work& work, const Boundary& boundary) {
  if (work.launch == kNoCall || boundary.call == kNoCall) return work.start < boundary.time;
  return static_cast<int32_t>(work.launch - boundary.call) < 0;  // The numbers wrap around.
}

// Each device's part, in the order of the starts.
std::map<uint16_t, std::span<const Work>> SortByDevice(std::span<Work> work) {
  std::ranges::sort(work, {}, [](const Work& w) { return std::pair(w.track, w.start); });
  std::map<uint16_t, std::span<const Work>> parts;
  for (auto begin = work.begin(); begin != work.end();) {
    const auto end = std::ranges::upper_bound(begin, work.end(), begin->track, {}, &Work::track);
    parts[begin->track] = {begin, end};
    begin = end;
  }
  return parts;
}

Figures FiguresOf(std::span<const Work> work) {
  WorkMeter meter;
  for (const Work& one : work) meter.Add(one);
  return meter.Read();
}

Nanos LastEnd(std::span<const Work> work, Nanos at_least) {
  for (const Work& one : work) at_least = std::max(at_least, one.end);
  return at_least;
}

}  // namespace

void Reducer::Add(Delivery delivery) {
  for (const std::string& name : delivery.new_names) {
    const std::string full = Demangled(name);
    names_.push_back({full, ShortKernelName(full), IsCollective(full)});
  }
  records_ += delivery.work.size();
  dropped_records_ += delivery.dropped;
  if (delivery.dropped > 0) Spoil();
  if (pending_.size() + delivery.work.size() > kMostWork) {
    RetirePending();
    Spoil();
  }
  for (Work& work : delivery.work) {
    if (names_[work.name].is_collective) work.activity = Activity::kCollective;
    const bool is_late = last_ && IsLaunchedBefore(work, *last_);
    // Where one record has come after its step was measured, others may be about to.
    if (is_late) Spoil();
    dropped_records_ += is_late ? 1 : 0;
    (is_late ? measured_ : pending_).push_back(work);
  }
}

void Reducer::Add(std::vector<Boundary> boundaries, uint64_t lost_steps) {
  for (Boundary& boundary : boundaries) {
    if (boundaries_.size() == kMostBoundaries) {
      ++lost_steps;
    } else {
      boundaries_.push_back(std::move(boundary));
    }
  }
  skipped_steps_ += lost_steps;
  if (lost_steps > 0) Spoil();
}

void Reducer::RetirePending() {
  measured_.insert(measured_.end(), pending_.begin(), pending_.end());
  pending_.clear();
}

std::vector<StepProfile> Reducer::TakeSteps(Clock::time_point until) {
  const auto ready =
      std::ranges::find_if(boundaries_, [&](const Boundary& b) { return b.taken >= until; });
  const auto count = static_cast<size_t>(ready - boundaries_.begin());
  if (count == 0) return {};
  std::vector<std::vector<Work>> by_step(count + 1);
  for (const Work& work : pending_) {
    const auto end = std::partition_point(
        boundaries_.begin(), ready, [&](const Boundary& b) { return !IsLaunchedBefore(work, b); });
    by_step[end - boundaries_.begin()].push_back(work);
  }
  pending_ = std::move(by_step.back());

  std::vector<StepProfile> rows;
  for (size_t i = 0; i < count; ++i) {
    EndStep(boundaries_.front(), by_step[i], rows);
    measured_.insert(measured_.end(), by_step[i].begin(), by_step[i].end());
    last_ = std::move(boundaries_.front());
    boundaries_.pop_front();
  }
  return rows;
}

void Reducer::EndStep(const Boundary& end, std::span<Work> work, std::vector<StepProfile>& rows) {
  const bool is_marked = end.step != kNoStep;
  const bool has_start = last_ && (last_->step != kNoStep) == is_marked && last_->time <= end.time;
  const bool is_spoiled = has_start && last_->taken <= spoiled_until_;
  skipped_steps_ += is_spoiled ? 1 : 0;
  silent_steps_ = is_marked && work.empty() && !is_spoiled ? silent_steps_ + 1 : 0;
  // A step without any work more likely means that the records go elsewhere.
  const bool counts = has_start && !is_spoiled && silent_steps_ == 0;

  running_.insert(running_.end(), work.begin(), work.end());
  const Nanos input_wait = counts ? InputWait(end) : 0;
  std::erase_if(running_, [&](const Period& period) { return period.end <= end.time; });

  const size_t earlier_rows = rows.size();
  auto parts = SortByDevice(work);
  // A device that is not listed yet may still be busy with work from before the window.
  for (auto& [number, device] : devices_) {
    const std::span<const Work> own = parts[number];
    const Nanos begins = std::max(device.done, has_start ? last_->time : 0);
    const Nanos ends = LastEnd(own, std::max(begins, end.time));
    if (!counts || ends == begins || !(device.runs_kernels || std::ranges::any_of(own, IsKernel)))
      continue;
    StepProfile& row = rows.emplace_back(Measure(end, ends - begins, own));
    row.device = std::to_string(number);
    if (!end.knows_loader) continue;
    Figures& figures = row.figures;
    figures[Figure::kLoader] = Microseconds(TimeSet(end.loads).Within({last_->time, end.time}));
    figures[Figure::kInputWait] =
        std::min(Microseconds(input_wait), figures[Figure::kTime] - figures[Figure::kBusy]);
  }
  for (const auto& [number, own] : parts) {
    Device& device = devices_[number];
    device.done = LastEnd(own, device.done);
    device.runs_kernels = device.runs_kernels || std::ranges::any_of(own, IsKernel);
  }
  if (!is_marked || rows.size() == earlier_rows) return;
  has_counted_marked_step_ = true;
  for (Work& one : work) one.is_in_counted_step = true;
}

Nanos Reducer::InputWait(const Boundary& end) const {
  if (end.loads.empty()) return 0;
  return TimeSet(end.loads).Without(TimeSet(running_)).Within({last_->time, end.time});
}

StepProfile Reducer::Measure(const Boundary& end, Nanos time, std::span<const Work> work) const {
  StepProfile row{.step = end.step,
                  .time = end.unix_time,
                  .duration_us = Microseconds(end.time - last_->time),
                  .cut_short = end.is_warm_up,
                  .figures = FiguresOf(work)};
  row.figures[Figure::kTime] = std::max(Microseconds(time), row.figures[Figure::kBusy]);

  std::map<std::string, double> kernels;
  std::map<std::string, double> collectives;
  std::map<std::string, double> short_kernels;
  for (const Work& one : work) {
    if (!IsKernel(one)) continue;
    const std::string& name = names_[one.name].brief;
    (one.activity == Activity::kKernel ? kernels : collectives)[name] += Microseconds(one.length());
    if (one.length() < kShortKernel) short_kernels[name] += 1;
  }
  AddCulprits(Culprit::Kind::kKernel, kernels, row.figures[Figure::kTime], row.culprits);
  AddCulprits(Culprit::Kind::kCollective, collectives, row.figures[Figure::kTime], row.culprits);
  AddCulprits(Culprit::Kind::kShortKernel, short_kernels, row.figures[Figure::kKernelCount],
              row.culprits);
  return row;
}

void Reducer::EndWindow() {
  RetirePending();
  skipped_steps_ += boundaries_.size();
  boundaries_.clear();
  last_.reset();
  devices_.clear();
  running_.clear();
}

std::optional<Summary> Reducer::TakeSummary() {
  if (measured_.empty()) return std::nullopt;
  std::vector<Work> work = std::exchange(measured_, {});
  Summary summary;
  Period whole{kLatestNanos, 0};
  for (const auto& [number, own] : SortByDevice(work)) {
    const Period span{own.front().start, LastEnd(own, 0)};
    whole = {std::min(whole.start, span.start), std::max(whole.end, span.end)};
    DeviceProfile& device =
        summary.devices.emplace_back(DeviceProfile{std::to_string(number), "", FiguresOf(own)});
    device.figures[Figure::kTime] = Microseconds(span.length());
    for (const Work& one : own) {
      if (!IsKernel(one))
        ++(one.activity == Activity::kFill ? device.fill_count : device.copy_count);
      if (has_counted_marked_step_ && !one.is_in_counted_step) continue;
      Summary::Kernel& kernel = summary.kernels[one.name];
      ++kernel.count;
      kernel.total += one.length();
    }
  }
  summary.duration_us = Microseconds(whole.length());
  return summary;
}

}  // namespace trainrules::cupti
