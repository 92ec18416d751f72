#include "readers/wandb/history.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "readers/tfevents/wire.h"

namespace trainrules::wandb {
namespace {

using enum Statistic;

constexpr uint32_t kItemField = 1;
constexpr uint32_t kStepField = 2;
constexpr uint32_t kStepNumberField = 1;

// Where the Hugging Face Trainer, Lightning and wandb's import of TensorBoard put the real step.
constexpr auto kTrainerStepKeys =
    std::to_array<std::string_view>({"train/global_step", "trainer/global_step", "global_step"});

bool IsBookkeeping(std::string_view name) {
  return name.starts_with('_') && (name == "_step" || name == "_timestamp" || name == "_runtime" ||
                                   name.starts_with("_wandb."));
}

std::optional<double> NumberOf(const Items& items, std::string_view name) {
  const auto found = std::ranges::find(items.all(), name, &Item::name);
  return found == items.all().end() ? std::nullopt : found->number;
}

std::optional<int64_t> StepOf(const Items& items, std::string_view name) {
  constexpr double kLargestStep = 9e18;
  const std::optional<double> number = NumberOf(items, name);
  if (!number || !(std::abs(*number) < kLargestStep)) return std::nullopt;
  return static_cast<int64_t>(*number);
}

// An object with a `_type`: a histogram, or an image, a table and so on, whose sizes are no
// metrics.
struct TypedObject {
  bool is_histogram = false;
  std::vector<double> counts;
  std::vector<double> edges;
};
using TypedObjects = std::map<std::string_view, TypedObject>;

TypedObjects FindTypedObjects(const Items& items) {
  TypedObjects objects;
  for (const Item& item : items.all()) {
    if (item.key() == "_type" && item.key_offset > 0) {
      objects[item.parent()].is_histogram = item.json == R"("histogram")";
    }
  }
  if (objects.empty()) return objects;
  for (const Item& item : items.all()) {
    const auto owner = objects.find(item.parent());
    if (owner == objects.end() || !owner->second.is_histogram) continue;
    if (item.key() == "values") owner->second.counts = ParseNumbers(item.json);
    if (item.key() == "bins") owner->second.edges = ParseNumbers(item.json);
  }
  return objects;
}

bool IsInside(const TypedObjects& objects, const Item& item) {
  for (std::string_view name = item.parent(); !name.empty() && !objects.empty();) {
    if (objects.contains(name)) return true;
    const size_t dot = name.rfind('.');
    name = name.substr(0, dot == std::string_view::npos ? 0 : dot);
  }
  return false;
}

// wandb.watch leaves NaN and Inf out, so finite edges do not show a finite tensor.
std::shared_ptr<Tensor> MakeHistogram(const TypedObject& object) {
  const std::vector<double>& counts = object.counts;
  const std::vector<double>& edges = object.edges;
  auto result = std::make_shared<Tensor>();
  Tensor& tensor = *result;
  if (std::ranges::any_of(edges, [](double edge) { return std::isnan(edge); })) {
    tensor[kFinite] = 0;
    return result;
  }
  if (counts.empty() || edges.size() != counts.size() + 1) return result;

  tensor[kCount] = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    if (!(counts[i] > 0)) continue;
    tensor.buckets.push_back({edges[i], edges[i + 1], counts[i]});
    tensor[kCount] += counts[i];
  }
  if (tensor.buckets.empty()) return result;
  // Equal elements are given edges half a unit to each side, which would make zeros look large.
  Bucket& first = tensor.buckets.front();
  const double middle = (edges.front() + edges.back()) / 2;
  if (tensor.buckets.size() == 1 && std::abs(edges.back() - edges.front() - 1) < 1e-6 &&
      first.left - 1e-6 <= middle && middle <= first.right + 1e-6) {
    first.left = first.right = middle;
  }
  if (IsFinite(first.left)) tensor[kMin] = first.left;
  if (IsFinite(tensor.buckets.back().right)) tensor[kMax] = tensor.buckets.back().right;
  tensor.Derive();
  return result;
}

}  // namespace

void HistoryDecoder::Decode(std::string_view message, Batch& batch) {
  constexpr auto kBytes = protozero::pbf_wire_type::length_delimited;
  items_.Clear();
  std::optional<int64_t> own_step;
  for (auto reader = tfevents::Message(message); reader.next();) {
    if (reader.tag_and_type() == protozero::tag_and_type(kItemField, kBytes)) {
      items_.Add(tfevents::TakeBytes(reader));
    } else if (reader.tag_and_type() == protozero::tag_and_type(kStepField, kBytes)) {
      auto step = reader.get_message();
      own_step =
          step.next(kStepNumberField, protozero::pbf_wire_type::varint) ? step.get_int64() : 0;
    } else {
      reader.skip();
    }
  }
  Advance(own_step ? own_step : StepOf(items_, "_step"));
  const double time = NumberOf(items_, "_timestamp").value_or(kUnknown);

  const TypedObjects objects = FindTypedObjects(items_);
  for (const auto& [name, object] : objects) {
    if (!object.is_histogram) continue;
    batch.Add({SeriesOf(std::string(name), Kind::kHistogram), step_, time}, MakeHistogram(object));
  }
  for (const Item& item : items_.all()) {
    if (!item.number || IsBookkeeping(item.name) || IsInside(objects, item)) continue;
    batch.AddScalar(SeriesOf(item.name, Kind::kScalar), *item.number, step_, time);
  }
}

void HistoryDecoder::Advance(std::optional<int64_t> own_step) {
  // A counter that skips was set by the caller, and so is the real step.
  if (own_step && last_own_step_ && *own_step > *last_own_step_ &&
      *own_step - 1 != *last_own_step_) {
    own_step_counts_calls_ = false;
  }
  last_own_step_ = own_step;
  for (const std::string_view key : kTrainerStepKeys) {
    if (step_key_.empty() && own_step_counts_calls_ && StepOf(items_, key)) step_key_ = key;
  }

  if (const auto step = step_key_.empty() ? std::nullopt : StepOf(items_, step_key_)) {
    step_ = *step;
    step_key_seen_ = true;
  } else if (!step_key_seen_ && own_step) {
    step_ = *own_step;
  }
}

std::optional<std::string> HistoryDecoder::MissingStepKey() const {
  if (step_key_.empty() || step_key_seen_ || step_ == kNoStep) return std::nullopt;
  return step_key_;
}

const Series* HistoryDecoder::SeriesOf(const std::string& name, Kind kind) {
  const Series*& series = (kind == Kind::kScalar ? scalars_ : histograms_)[name];
  if (series == nullptr) {
    series = &context_.series.Intern({name, origin_.worker, "", origin_.label, origin_.mode, kind});
  }
  return series;
}

}  // namespace trainrules::wandb
