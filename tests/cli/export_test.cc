#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>

#include "cli/export/exporter.h"
#include "tests/support/events.h"
#include "tests/support/harness.h"
#include "tests/support/s3_rig.h"

namespace trainrules::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Line {
  Json keys;
  std::vector<float> elements;
};

// Those that have `key`.
std::vector<Line> LinesWith(const std::string& key, std::string_view output) {
  std::vector<Line> lines;
  while (!output.empty()) {
    const size_t end = output.find('\n');
    Line line{Json::Parse(output.substr(0, end)), {}};
    const auto bytes = line.keys.Has("bytes") ? std::stoul(line.keys["bytes"].text()) : 0;
    line.elements.resize(bytes / sizeof(float));
    if (bytes > 0) std::memcpy(line.elements.data(), output.substr(end + 1).data(), bytes);
    output.remove_prefix(end + 1 + bytes);
    if (line.keys.Has(key)) lines.push_back(std::move(line));
  }
  return lines;
}

// Large enough to be left in the file until it is asked for.
std::vector<float> Large(int64_t step) { return std::vector(40'000, static_cast<float>(step)); }

TEST(Export, PrintsEachTensorAfterItsLine) {
  const TempDir dir;
  const std::vector<float> small = {1.5, -2};
  dir.Write("events.out.tfevents.1", VersionRecord() + ScalarRecord("loss", 0, 0.5) +
                                         TensorRecord("w", 1, small) +
                                         TensorRecord("w", 2, Large(2)));
  const CliResult result = Cli({"export", dir.path()});
  ASSERT_EQ(result.code, 0) << result.err;
  const std::vector<Line> samples = LinesWith("sample", result.out);
  ASSERT_EQ(samples.size(), 3);
  EXPECT_EQ(samples[0].keys["value"], "0.5");
  EXPECT_THAT(samples[1].elements, ElementsAre(1.5, -2));
  EXPECT_EQ(samples[2].elements, Large(2));
}

TEST(Export, NeedsToKnowWhichRun) {
  const TempDir dir;
  dir.Write("a/events.out.tfevents.1", ScalarFile("loss", {1}));
  dir.Write("b/events.out.tfevents.1", ScalarFile("loss", {2}));
  const CliResult unsure = Cli({"export", dir.path()});
  EXPECT_EQ(unsure.code, 2);
  EXPECT_THAT(unsure.err, HasSubstr("a, b"));
  const CliResult chosen = Cli({"export", dir.path(), "--run", "b"});
  EXPECT_EQ(LinesWith("sample", chosen.out).at(0).keys["value"].number(), 2);
  EXPECT_EQ(Cli({"export", dir.path() + "/c"}).code, 3);
}

// Counts the bytes that are read.
class MeteredStorage : public Storage {
 public:
  std::unique_ptr<ByteSource> Open(const std::filesystem::path& path) const override {
    return std::make_unique<File>(LocalStorage().Open(path), bytes_);
  }
  uint64_t TakeCount() { return bytes_.exchange(0); }

 private:
  class File : public ByteSource {
   public:
    File(std::unique_ptr<ByteSource> file, std::atomic<uint64_t>& bytes)
        : file_(std::move(file)), bytes_(bytes) {}
    uint64_t size() const override { return file_->size(); }
    bool complete() const override { return true; }
    void ReadAt(uint64_t offset, std::span<char> into) const override {
      bytes_ += into.size();
      file_->ReadAt(offset, into);
    }

   private:
    std::unique_ptr<ByteSource> file_;
    std::atomic<uint64_t>& bytes_;
  };

  mutable std::atomic<uint64_t> bytes_ = 0;
};

TEST(Export, ListsOnlyWhatIsNewAndReadsLittleForATensor) {
  const TempDir dir;
  std::string bytes = VersionRecord();
  for (int64_t step = 0; step < 300; ++step) bytes += TensorRecord("w", step, Large(step));
  const std::string last = TensorRecord("w", 300, Large(300));
  const std::string path = dir.Write("events.out.tfevents.1", bytes + last.substr(0, 999));

  Origins origins;
  Config config = DefaultConfig(origins, {});
  config.sources.push_back({.path = dir.path()});
  MeteredStorage storage;
  std::ostringstream out;
  Exporter exporter(config, storage, {.on_request = true}, out);
  exporter.PrintNews();
  const std::vector<Line> listed = LinesWith("sample", std::exchange(out, {}).str());
  ASSERT_EQ(listed.size(), 300);

  for (const int64_t step : {299, 0, 137}) {
    const Json& keys = listed[step].keys;
    storage.TakeCount();
    exporter.PrintElements(0, {std::stoul(keys["part"].text()), std::stoul(keys["nth"].text())}, 0);
    EXPECT_EQ(LinesWith("bytes", std::exchange(out, {}).str()).at(0).elements, Large(step));
    EXPECT_LT(storage.TakeCount(), bytes.size() / 4);
  }

  std::ofstream(path, std::ios::app | std::ios::binary) << last.substr(999);
  exporter.PrintNews();
  const std::vector<Line> added = LinesWith("sample", out.str());
  ASSERT_EQ(added.size(), 1);
  EXPECT_EQ(added[0].keys["step"], "300");
  EXPECT_LT(storage.TakeCount(), bytes.size() / 100);
}

// While it lives, this process has the rig's settings.
class RigEnvironment {
 public:
  explicit RigEnvironment(const S3Rig& rig) {
    for (const auto& [name, value] : rig.environment) {
      const char* const old = std::getenv(name.c_str());
      before_[name] = old != nullptr ? std::optional<std::string>(old) : std::nullopt;
      ::setenv(name.c_str(), value.c_str(), 1);
    }
  }
  RigEnvironment(const RigEnvironment&) = delete;
  RigEnvironment& operator=(const RigEnvironment&) = delete;
  ~RigEnvironment() {
    for (const auto& [name, value] : before_) {
      value ? ::setenv(name.c_str(), value->c_str(), 1) : ::unsetenv(name.c_str());
    }
  }

 private:
  std::map<std::string, std::optional<std::string>> before_;
};

TEST(Export, FollowsATrialOnS3) {
  if (S3Rig::IsMissing()) GTEST_SKIP() << "SeaweedFS is not installed; see tools/s3_server.sh";
  S3Rig rig;
  const RigEnvironment environment(rig);
  const auto put_step = [&](int64_t step) {
    const std::string record = SmdebugRecord("fc.weight", step, Large(step));
    rig.Put("job/" + SmdebugEventPath(step), record);
    rig.Put("job/" + SmdebugIndexPath(step), SmdebugIndex(step, record.size()));
  };
  rig.Put("job/" + std::string(kSmdebugCollectionsPath), SmdebugCollections());
  put_step(0);

  Origins origins;
  Config config = DefaultConfig(origins, {});
  config.sources.push_back({.path = rig.PathOf("job")});
  const LocalStorage storage;
  std::ostringstream out;
  Exporter exporter(config, storage, {.on_request = true}, out);
  exporter.PrintNews();
  EXPECT_EQ(LinesWith("run", std::exchange(out, {}).str()).at(0).keys["end_marker"], "false");

  put_step(1);
  rig.Put("job/training_job_end.ts", "");
  exporter.PrintNews();
  exporter.PrintElements(0, {}, 1);
  EXPECT_EQ(LinesWith("sample", out.str()).size(), 1);
  EXPECT_EQ(LinesWith("run", out.str()).at(0).keys["end_marker"], "true");
  EXPECT_EQ(LinesWith("bytes", out.str()).at(0).elements, Large(1));
}

}  // namespace
}  // namespace trainrules::testing
