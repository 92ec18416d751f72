#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "readers/tfevents/event_decoder.h"
#include "support/event.pb.h"
#include "tests/support/events.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using tfevents::EventDecoder;

// As PyTorch writes a scalar, as TensorFlow does, and as PyTorch does with `new_style`.
enum class Form { kSimple, kContent, kFloats };

proto::Event Scalar(Form form, const std::string& tag, int64_t step, float number,
                    const std::string& plugin = "scalars") {
  proto::Event event;
  event.set_wall_time(1.7e9 + number);
  event.set_step(step);
  proto::Value& value = *event.mutable_summary()->add_value();
  value.set_tag(tag);
  if (form == Form::kSimple) {
    value.set_simple_value(number);
    return event;
  }
  value.mutable_tensor()->set_dtype(1);
  if (form == Form::kFloats) value.mutable_tensor()->add_floats(number);
  if (form == Form::kContent) value.mutable_tensor()->set_content(&number, sizeof number);
  if (!plugin.empty()) value.mutable_metadata()->add_plugin()->set_name(plugin);
  return event;
}

struct Decoded {
  std::vector<std::string> samples;
  size_t repeats = 0;
};

Decoded Decode(const std::vector<std::string>& events, bool by_layout) {
  SeriesTable table(nullptr);
  EventDecoder decoder([&](std::string_view tag, Kind kind, Mode) -> const Series& {
    return table.Intern({.name = std::string(tag), .kind = kind});
  });
  Decoded result;
  for (const std::string& event : events) {
    Batch batch;
    try {
      if (by_layout && decoder.DecodeRepeats(Record(event), batch) > 0) {
        ++result.repeats;
      } else {
        decoder.Decode(event, nullptr, batch);
      }
    } catch (const std::exception&) {
      result.samples.emplace_back("malformed");
      continue;
    }
    for (const Sample& sample : batch.samples) {
      result.samples.push_back(fmt::format(
          "{} {} {} {} {}", sample.series->name, sample.step, std::bit_cast<uint64_t>(sample.time),
          std::bit_cast<uint64_t>(sample.value), sample.tensor != nullptr));
    }
  }
  return result;
}

TEST(ScalarLayout, ReadsEachFormOnceItsOrderIsKnown) {
  for (const Form form : {Form::kSimple, Form::kContent, Form::kFloats}) {
    std::vector<std::string> events;
    for (const int64_t step : {0L, 1L, 0L, 127L, 128L, 1L << 40, INT64_MAX}) {
      events.push_back(
          Scalar(form, "loss", step, 0.5F * static_cast<float>(step)).SerializeAsString());
      events.push_back(
          Scalar(form, "gain", step, step % 2 == 0 ? NAN : -INFINITY).SerializeAsString());
    }
    const Decoded quick = Decode(events, /*by_layout=*/true);
    EXPECT_EQ(quick.repeats, events.size() - 3);
    EXPECT_EQ(quick.samples, Decode(events, /*by_layout=*/false).samples);
  }
}

TEST(ScalarLayout, GivesWhatDecodingGivesForOddAndBrokenEvents) {
  std::mt19937 random(1);
  const auto rarely = [&] { return random() % 25 == 0; };
  std::vector<std::string> events;
  auto form = Form::kSimple;
  for (int i = 0; i < 4000; ++i) {
    if (rarely()) form = static_cast<Form>(random() % 3);
    const std::string plugin = !rarely() ? "" : random() % 3 == 0 ? "text" : "scalars";
    proto::Event event = Scalar(form, i % 2 == 0 || rarely() ? "a" : "b", rarely() ? -i : i,
                                static_cast<float>(random() % 100), plugin);
    if (rarely()) event.MergeFrom(Scalar(form, "b", i, 7));
    if (rarely()) event.clear_wall_time();
    std::string bytes = event.SerializeAsString();
    if (rarely()) bytes += Scalar(form, "a", 5, 8).SerializeAsString();
    if (rarely()) bytes += "\x10\x03";  // The step again, which wins.
    if (rarely()) bytes[random() % bytes.size()] = static_cast<char>(random());
    if (rarely()) bytes.resize(random() % bytes.size());
    events.insert(events.end(), rarely() ? 3 : 1, bytes);
  }
  const Decoded quick = Decode(events, /*by_layout=*/true);
  EXPECT_GT(quick.repeats, 500);
  EXPECT_EQ(quick.samples, Decode(events, /*by_layout=*/false).samples);
}

TEST(ScalarLayout, LeavesNoChecksumUnverified) {
  const std::string before = ScalarFile("loss", {5, 4, 3, 2});
  const std::string record = ScalarRecord("loss", 4, 1);
  for (size_t byte = 0; byte < record.size(); ++byte) {
    std::string bytes = before + record + ScalarRecord("loss", 5, 1);
    bytes[before.size() + byte] ^= 1;
    const TempDir dir;
    const Json report = RunJson(dir.Write("events.out.tfevents.1", bytes));
    EXPECT_THAT(AlertsOf(report), ::testing::ElementsAre("damaged_input@3")) << byte;
    EXPECT_EQ(report["problems"][0]["offset"], std::to_string(before.size()));
    EXPECT_EQ(report["runs"][0]["samples"], "5");
  }
}

}  // namespace
}  // namespace trainrules::testing
