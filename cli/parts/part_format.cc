#include "cli/parts/part_format.h"

#include <concepts>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <tuple>
#include <unordered_map>

#include "model/provenance.h"
#include "readers/io/sealed.h"

namespace trainrules {
namespace {

constexpr uint32_t kFormatVersion = 1;
// Values follow one another in the order of their members, all under this number.
constexpr uint32_t kField = 2;

template <typename T, typename Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;

// Each gives a struct's members. One that gains a member no longer compiles here, so a part cannot
// silently lose it.

auto Members(Is<Point> auto& point) {
  auto& [step, time, value] = point;
  return std::tie(step, time, value);
}

auto Members(Is<Reading> auto& reading) {
  auto& [role, name, point] = reading;
  return std::tie(role, name, point);
}

auto Members(Is<Checkpoint> auto& checkpoint) {
  auto& [path, step] = checkpoint;
  return std::tie(path, step);
}

auto Members(Is<Threshold> auto& threshold) {
  auto& [value, is_upper, is_of_level] = threshold;
  return std::tie(value, is_upper, is_of_level);
}

auto Members(Is<StackFrame> auto& frame) {
  auto& [path, line, function, source_line] = frame;
  return std::tie(path, line, function, source_line);
}

auto Members(Is<Provenance> auto& origin) {
  auto& [op_type, op_name, device, output, stack, is_counted] = origin;
  return std::tie(op_type, op_name, device, output, stack, is_counted);
}

auto Members(Is<AlertContext> auto& context) {
  auto& [last_good_step, shown, history, readings, checkpoint, origin, threshold] = context;
  return std::tie(last_good_step, shown, history, readings, checkpoint, origin, threshold);
}

auto Members(Is<Waiver> auto& waiver) {
  auto& [rule, series, runs, reason, expires] = waiver;
  return std::tie(rule, series, runs, reason, expires);
}

// Without what only readers and the engine use.
auto Members(Is<Series> auto& series) {
  return std::tie(series.name, series.worker, series.device, series.label, series.recorded_mode,
                  series.kind, series.mode, series.collections, series.stands_for, series.layer);
}

auto Members(Is<Alert> auto& alert) {
  auto& [id, rule, run, severity, step, since_step, time, since_time, resolved, ended_by_restart,
         series, message, advice, context, caused_by, waiver, also_in] = alert;
  return std::tie(id, rule, run, severity, step, since_step, time, since_time, resolved,
                  ended_by_restart, series, message, advice, context, caused_by, waiver, also_in);
}

auto Members(Is<RuleOutcome> auto& rule) {
  auto& [name, status, required, why, needs, series, evaluations, applies] = rule;
  return std::tie(name, status, required, why, needs, series, evaluations, applies);
}

auto Members(Is<RunOutcome> auto& run) {
  auto& [name, series, samples, last_step, judged, verdict] = run;
  return std::tie(name, series, samples, last_step, judged, verdict);
}

auto Members(Is<Comparison> auto& comparison) {
  auto& [run, rule, series, figure, first_step, last_step, value, baseline, change, low, high,
         offends] = comparison;
  return std::tie(run, rule, series, figure, first_step, last_step, value, baseline, change, low,
                  high, offends);
}

auto Members(Is<Problem> auto& problem) {
  auto& [kind, path, offset, message, step] = problem;
  return std::tie(kind, path, offset, message, step);
}

auto Members(Is<Judgement> auto& judgement) {
  auto& [run, alerts, rules, notes, late_points, comparisons] = judgement;
  return std::tie(run, alerts, rules, notes, late_points, comparisons);
}

auto Members(Is<JudgedRun> auto& run) {
  auto& [judgement, problems] = run;
  return std::tie(judgement, problems);
}

auto Members(Is<PartRun> auto& run) {
  auto& [files, judged] = run;
  return std::tie(files, judged);
}

template <typename T>
concept Whole = std::integral<T> || std::is_enum_v<T>;
template <typename T>
concept Struct = requires(T& value) {
  Members(value);
};

class Encoder {
 public:
  explicit Encoder(std::string& bytes) : message_(bytes) {}

  void Put(Whole auto number) { message_.add_sint64(kField, static_cast<int64_t>(number)); }
  void Put(double number) { message_.add_double(kField, number); }

  // Every run has much the same words for its rules, so a text that comes again is its number.
  void Put(const std::string& text) {
    const auto [entry, is_new] = numbers_.try_emplace(text, numbers_.size());
    is_new ? message_.add_string(kField, text) : Put(entry->second);
  }

  template <typename T>
  void Put(const std::vector<T>& items) {
    Put(items.size());
    for (const T& item : items) Put(item);
  }

  template <typename T>
  void Put(const std::optional<T>& value) {
    Put(value.has_value());
    if (value) Put(*value);
  }

  template <typename T>
  void Put(const std::shared_ptr<const T>& value) {
    Put(value != nullptr);
    if (value) Put(*value);
  }

  void Put(const Struct auto& value) {
    std::apply([this](const auto&... members) { (this->Put(members), ...); }, Members(value));
  }

 private:
  protozero::pbf_writer message_;
  std::unordered_map<std::string_view, size_t> numbers_;
};

// Throws protozero's exceptions.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : message_(bytes.data(), bytes.size()) {}

  template <Whole T>
  void Take(T& number) {
    Expect(Next() == Wire::varint);
    number = static_cast<T>(message_.get_sint64());
  }

  void Take(double& number) {
    Expect(Next() == Wire::fixed64);
    number = message_.get_double();
  }

  void Take(std::string& text) {
    if (Next() == Wire::length_delimited) {
      text = texts_.emplace_back(message_.get_string());
      return;
    }
    Expect(message_.wire_type() == Wire::varint);
    const auto number = static_cast<size_t>(message_.get_sint64());
    Expect(number < texts_.size());
    text = texts_[number];
  }

  template <typename T>
  void Take(std::vector<T>& items) {
    for (size_t left = TakeCount(); left > 0; --left) Take(items.emplace_back());
  }

  template <typename T>
  void Take(std::optional<T>& value) {
    if (TakeCount() > 0) Take(value.emplace());
  }

  template <typename T>
  void Take(std::shared_ptr<const T>& value) {
    if (TakeCount() == 0) return;
    auto made = std::make_shared<T>();
    Take(*made);
    value = std::move(made);
  }

  void Take(Struct auto& value) {
    std::apply([this](auto&... members) { (this->Take(members), ...); }, Members(value));
  }

 private:
  using Wire = protozero::pbf_wire_type;

  static void Expect(bool holds) {
    if (!holds) throw protozero::exception();
  }

  Wire Next() {
    Expect(message_.next(kField));
    return message_.wire_type();
  }

  size_t TakeCount() {
    size_t count = 0;
    Take(count);
    return count;
  }

  protozero::pbf_reader message_;
  std::vector<std::string> texts_;
};

}  // namespace

std::string EncodePart(const Part& part) {
  std::string bytes;
  Encoder encoder(bytes);
  encoder.Put(part.release);
  encoder.Put(part.settings);
  encoder.Put(part.runs);
  return Seal(kFormatVersion, bytes);
}

std::optional<Part> DecodePart(std::string_view bytes, std::string_view release) {
  if (SealedVersion(bytes) != kFormatVersion) return std::nullopt;
  try {
    Part part;
    Decoder decoder(bytes);
    decoder.Take(part.release);
    if (part.release != release) return part;
    decoder.Take(part.settings);
    decoder.Take(part.runs);
    return part;
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
}

}  // namespace trainrules
