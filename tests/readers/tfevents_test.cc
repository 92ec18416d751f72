#include <gmock/gmock.h>

#include <cmath>

#include "support/event.pb.h"
#include "tests/support/events.h"
#include "tests/support/expected.h"
#include "tests/support/harness.h"

namespace trainrules::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string Fixture(const std::string& name) { return ProjectPath("tests/fixtures/" + name); }

class EventFile : public ::testing::Test {
 protected:
  std::string Write(const std::string& bytes) const {
    return dir.Write("events.out.tfevents.1", bytes);
  }

  static proto::Tensor& AddTensor(proto::Event& event, int dtype, int64_t count) {
    proto::Value& value = *event.mutable_summary()->add_value();
    value.set_tag("t" + std::to_string(event.summary().value_size()));
    value.mutable_tensor()->set_dtype(dtype);
    value.mutable_tensor()->mutable_shape()->add_dim()->set_size(count);
    return *value.mutable_tensor();
  }

  TempDir dir;
};

TEST(RealEventFiles, GiveWhatNumpyGives) {
  EXPECT_THAT(DifferencesFromNumpy("torch/values"), IsEmpty());
  EXPECT_THAT(DifferencesFromNumpy("tensorflow/v2"), IsEmpty());
}

TEST(RealEventFiles, ScalarsKeepTheirPrecisionAndMediaAreNoSeries) {
  const std::string path = Fixture("torch/values");
  EXPECT_EQ(Dump(path, "Loss/train").at(1)["value"], "1.5");
  EXPECT_EQ(Dump(path, "précision").at(1)["value"].number(), 1.0 / 3);
  EXPECT_THAT(Dump(path, "pr"), IsEmpty());
  EXPECT_THAT(Dump(path, "notes/text_summary"), IsEmpty());
}

TEST(RealEventFiles, HistogramsKeepTheirBucketsAndShowNan) {
  for (const auto& [path, name] :
       {std::pair("torch/values", "fc.weight"), {"tensorflow/v2", "dense/kernel"}}) {
    const Json histogram = Dump(Fixture(path), name).at(0);
    double count = 0;
    for (const Json& bucket : histogram["buckets"].items()) count += bucket[2].number();
    EXPECT_EQ(count, histogram["count"].number());
    EXPECT_EQ(histogram["buckets"][0][0].text(), histogram["min"].text());
    EXPECT_FALSE(histogram.Has("nan_count"));
  }
  EXPECT_THAT(AlertsOf(RunJson(Fixture("torch/values"))), ElementsAre("non_finite@3"));
  EXPECT_THAT(AlertsOf(RunJson(Fixture("tensorflow/v2"))), ElementsAre("non_finite@2"));
}

TEST(RealEventFiles, APluginIsRememberedFromATagsFirstValue) {
  EXPECT_EQ(Dump(Fixture("tensorflow/v1"), "h").at(2)["count"], "7");
}

TEST(RealEventFiles, ARestartEndsTheAlertButKeepsItOnRecord) {
  EXPECT_EQ(Dump(Fixture("torch/restart")).size(), 14);
  const Json report = RunJson(Fixture("torch/restart"));
  ASSERT_THAT(AlertsOf(report), ElementsAre("non_finite@6"));
  EXPECT_EQ(report["alerts"][0]["resolved_step"], "4");
  EXPECT_EQ(report["alerts"][0]["resolved_by"], "restart");
}

TEST_F(EventFile, DamageToAnyByteOfARecordIsReportedAndALaterNanIsFound) {
  const std::string before = ScalarFile("loss", {3, 2});
  const std::string victim = ScalarRecord("loss", 2, 1);
  for (size_t at = 0; at < victim.size(); ++at) {
    std::string bytes = before + victim + ScalarRecord("loss", 3, NAN);
    bytes[before.size() + at] ^= 0x01;
    const Json report = RunJson(Write(bytes));
    ASSERT_THAT(AlertsOf(report), ElementsAre("non_finite@3", "damaged_input@1")) << at;
    ASSERT_THAT(report["problems"].Pluck("offset"), ElementsAre(std::to_string(before.size())));
  }
}

TEST_F(EventFile, ACutAtAnyByteIsOnlyANote) {
  const std::string before = ScalarFile("loss", {3, 2});
  const std::string last = ScalarRecord("loss", 2, 1);
  for (size_t kept = 1; kept < last.size(); ++kept) {
    const Json report = RunJson(Write(before + last.substr(0, kept)));
    ASSERT_EQ(report["verdict"], "passed");
    ASSERT_THAT(report["problems"].Pluck("kind"), ElementsAre("note"));
  }
  EXPECT_THAT(RunJson(Write(before + std::string(999, '\0')))["problems"].Pluck("kind"),
              ElementsAre("note"));
}

TEST_F(EventFile, RecordsAppendedAfterACutOneAreRead) {
  const std::string cut = TensorRecord("w", 2, std::vector<float>(50'000)).substr(0, 100);
  const Json report =
      RunJson(Write(ScalarFile("loss", {3, 2}) + cut + ScalarRecord("loss", 2, NAN)));
  EXPECT_THAT(AlertsOf(report), ElementsAre("non_finite@2", "damaged_input@1"));
}

TEST_F(EventFile, ALargeTensorIsChecksummedAndItsValuesAreDroppedIfThatFails) {
  std::vector<float> values(700'000, 2);
  values.back() = NAN;
  std::string bytes = ScalarFile("loss", {1}) + TensorRecord("fc.weight", 1, values);
  const Json tensor = Dump(Write(bytes), "fc.weight").at(0);
  EXPECT_EQ(tensor["nan_count"], "1");
  EXPECT_EQ(tensor["mean"], "2");
  bytes[bytes.size() / 2] ^= 0x01;
  EXPECT_THAT(AlertsOf(RunJson(Write(bytes))), ElementsAre("damaged_input@0"));
}

TEST_F(EventFile, TypedListsReadTheSameInSmallAndLargeRecords) {
  for (const int count : {5, 120'000}) {
    proto::Event event;
    proto::Tensor& floats = AddTensor(event, 1, 2 * count);  // The last element repeats.
    proto::Tensor& ints = AddTensor(event, 3, count);
    proto::Tensor& halves = AddTensor(event, 19, count);
    proto::Tensor& doubles = AddTensor(event, 2, count);
    for (int i = 0; i < count; ++i) {
      floats.add_floats(i + 1 < count ? 1 : 0);
      ints.add_ints(-i);
      halves.add_halves(i == 3 ? 0x7C00 : 0x3C00);
      doubles.add_doubles(i);
    }
    const std::vector<Json> lines = Dump(Write(Record(event.SerializeAsString())));
    ASSERT_EQ(lines.size(), 4);
    EXPECT_EQ(lines[0]["zero_count"].number(), count + 1);
    EXPECT_EQ(lines[1]["min"].number(), 1 - count);
    EXPECT_EQ(lines[2]["inf_count"], "1");
    EXPECT_DOUBLE_EQ(lines[3]["mean"].number(), (count - 1) / 2.0);
  }
}

TEST_F(EventFile, AHugeDeclaredShapeCostsNothingAndALargeGraphIsPassedOver) {
  proto::Event graph;
  graph.set_graph(std::string(3 << 20, 'g'));
  proto::Event splat;
  AddTensor(splat, 1, int64_t{1} << 50).add_floats(3);
  const std::vector<Json> lines =
      Dump(Write(Record(graph.SerializeAsString()) + Record(splat.SerializeAsString())));
  ASSERT_EQ(lines.size(), 1);
  EXPECT_EQ(lines[0]["mean"], "3");
}

TEST_F(EventFile, AWellFramedRecordThatMakesNoSenseIsDamage) {
  proto::Event event;
  AddTensor(event, 1, 3).set_content(std::string(8, '\0'));
  const Json report = RunJson(Write(ScalarFile("loss", {1}) + Record(event.SerializeAsString()) +
                                    Record("\xff\xff\xff") + ScalarRecord("loss", 1, 1)));
  EXPECT_THAT(report["problems"].Pluck("message"),
              ElementsAre(HasSubstr("2 elements but its shape has 3"), HasSubstr("not an event")));
  EXPECT_EQ(report["runs"][0]["samples"], "2");
}

TEST_F(EventFile, AFileOfWhichNothingCanBeReadIsNotJudged) {
  for (const char* text : {"", "plain text, and rather more than a header of it"}) {
    EXPECT_EQ(Cli({"run", Write(text)}).code, 3);
  }
  const CliResult pointer = Cli({"run", Write("version https://git-lfs.github.com/spec/v1\n")});
  EXPECT_EQ(pointer.code, 3);
  EXPECT_THAT(pointer.out, HasSubstr("git lfs pull"));
}

TEST_F(EventFile, IsKnownByItsContentUnderAnyName) {
  EXPECT_EQ(Dump(dir.Write("log.bin", ScalarFile("loss", {1, 2}))).size(), 2);
}

}  // namespace
}  // namespace trainrules::testing
