// s3:// paths, with the program as a process and a real server.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <thread>

#include "tests/support/events.h"
#include "tests/support/s3_rig.h"

namespace trainrules::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr const char* kHigh =
    "packs: []\nrules: [{name: high, select: {name: loss}, when: value > 5, severity: critical}]\n";

std::string Replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

bool IsListing(const HttpRequest& request) {
  return request.target.find("list-type=2") != std::string::npos;
}

void Sleep(double seconds) { std::this_thread::sleep_for(std::chrono::duration<double>(seconds)); }

class S3 : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    if (S3Rig::IsMissing()) GTEST_SKIP() << "SeaweedFS is not installed; see tools/s3_server.sh";
  }

  // Returns what was printed.
  std::string ExpectSameAsFromDisk(std::vector<std::string> words, const std::string& folder,
                                   const std::string& key) {
    words.push_back(folder);
    const CliResult local = rig.Run(words);
    words.back() = rig.PathOf(key);
    const CliResult remote = rig.Run(words);
    EXPECT_EQ(remote.code, local.code) << words[0] << " " << key << ": " << remote.err;
    EXPECT_TRUE(Replaced(remote.out, rig.PathOf(key), folder) == local.out)
        << words[0] << " " << key << ":\n"
        << remote.out.substr(0, 2000);
    return remote.out;
  }
  std::string Config(const std::string& key, const std::string& rest) const {
    return rig.home.Write("c.yaml", "sources: ['" + rig.PathOf(key) + "']\n" + rest);
  }
  void PutStep(int64_t step, float loss) {
    const std::string events = SmdebugRecord("loss", step, std::vector{loss});
    rig.Put("trial/" + SmdebugEventPath(step), events);
    rig.Put("trial/" + SmdebugIndexPath(step), SmdebugIndex(step, events.size()));
  }
  void AwaitListings(size_t more) {
    const auto count = [&] { return std::ranges::count_if(rig.gateway().requests(), IsListing); };
    const auto wanted = count() + static_cast<int64_t>(more);
    ASSERT_TRUE(Eventually([&] { return count() >= wanted; }));
  }

  S3Rig rig;
  TempDir dir;
};

TEST_F(S3, GivesTheAlertsOfTheDiskForOverAThousandObjectsDespite503s) {
  dir.Write(kSmdebugCollectionsPath, SmdebugCollections());
  for (int step = 0; step < 520; ++step) {
    const float loss = step < 515 ? 1 / static_cast<float>(step + 1) : NAN;
    const std::string events = SmdebugRecord("loss", step, std::vector{loss});
    dir.Write(SmdebugEventPath(step), events);
    dir.Write(SmdebugIndexPath(step), SmdebugIndex(step, events.size()));
  }
  ASSERT_EQ(rig.PutFolder("jobs/trial", dir.path()), 1041);
  // Each page of the listing, and every seventh object, fails at first.
  std::set<std::string> seen;
  rig.SetFault([&](const HttpRequest& request) -> std::optional<HttpResponse> {
    if (!seen.insert(request.target).second) return std::nullopt;
    if (IsListing(request) || seen.size() % 7 == 0) return S3Error(503, "SlowDown");
    return std::nullopt;
  });

  const std::string out =
      ExpectSameAsFromDisk({"run", "--format", "json"}, dir.path(), "jobs/trial");
  EXPECT_THAT(AlertsOf(Json::Parse(out)), Contains("non_finite@515"));
  const auto requests = rig.gateway().requests();
  const auto failed = std::ranges::count(requests, 503, &Receiver::Request::status);
  EXPECT_GT(failed, 140);
  EXPECT_EQ(std::ssize(requests) - failed, 1041 + 2) << "each object once, and two pages";
}

TEST_F(S3, ReadsEveryFormatAsFromDisk) {
  const std::string fixtures = ProjectPath("tests/fixtures");
  rig.PutFolder("all", fixtures);
  EXPECT_THAT(ExpectSameAsFromDisk({"inspect", "--format", "json"}, fixtures, "all"),
              AllOf(HasSubstr("\"mlflow-sqlite\""), HasSubstr("\"wandb\""),
                    HasSubstr("\"checkpoint\""), HasSubstr("\"tf-profile\"")));
  ExpectSameAsFromDisk({"dump"}, fixtures, "all");
  ExpectSameAsFromDisk({"run", "--format", "json"}, fixtures, "all");
  ExpectSameAsFromDisk({"profile", "--format", "json"}, fixtures + "/kineto", "all/kineto");
  // The collections and the index lie outside what is named.
  const std::string events = "/smdebug/full/events";
  const auto dump = [&](const std::string& path) { return rig.Run({"dump", path}).out; };
  EXPECT_THAT(dump(rig.PathOf("all" + events)),
              AllOf(dump(fixtures + events), HasSubstr("\"weights\"")));
}

TEST_F(S3, ReadsALargeObjectOnceAndInRanges) {
  std::string log;
  const std::vector<float> values(100'000, 0.5);
  for (int step = 0; step < 30; ++step) log += TensorRecord("weight", step, values);
  dir.Write("events.out.tfevents.1", log);
  rig.PutFolder("run", dir.path());
  ExpectSameAsFromDisk({"dump"}, dir.path(), "run");
  EXPECT_EQ(rig.bytes_served(), log.size());
  EXPECT_THAT(rig.gateway().requests().size(), AllOf(::testing::Gt(5), ::testing::Lt(60)));
}

TEST_F(S3, TakesAnyKeyAsTextAndAnObjectOrAConfigAsTarget) {
  const std::string name = "a b+c%20&=?#é/log (1).csv";
  dir.Write(name, "step,loss\n0,1\n1,9\n");
  rig.PutFolder("odd", dir.path());
  EXPECT_THAT(ExpectSameAsFromDisk({"dump"}, dir.path(), "odd"), HasSubstr("\"value\": 9"));
  ExpectSameAsFromDisk({"dump"}, dir.path() + "/" + name, "odd/" + name);

  rig.Put("configs/c.yaml", std::string("sources: [../odd]\n") + kHigh);
  const Json report =
      Json::Parse(rig.Run({"run", rig.PathOf("configs/c.yaml"), "--format=json"}).out);
  EXPECT_THAT(AlertsOf(report), ElementsAre("high@1"));
  EXPECT_EQ(report["sources"][0]["path"], rig.PathOf("odd/" + name));
  EXPECT_THAT(rig.Run({"dump", "s3://" + rig.bucket(), "--exclude", "a b*"}).out, "");
}

TEST_F(S3, KeepsALocalAndARemoteRunApart) {
  dir.Write("m.csv", "step,loss\n0,1\n");
  rig.PutFolder("run", dir.path());
  const std::vector<Json> lines =
      Json::ParseLines(rig.Run({"dump", dir.path(), rig.PathOf("run")}).out);
  ASSERT_EQ(lines.size(), 2);
  EXPECT_EQ(lines[0]["run"], ".");
  EXPECT_EQ(lines[1]["run"], rig.PathOf("run"));
}

TEST_F(S3, SaysWhichOfBucketKeyAndRegionIsWrong) {
  rig.Put("run/m.csv", "step,loss\n0,1\n");
  const auto expect = [&](const std::string& path, const std::string& cause, bool in_watch = true) {
    const CliResult run = rig.Run({"run", path, "--format", "json"});
    EXPECT_EQ(run.code, 3);
    EXPECT_EQ(Json::Parse(run.out)["alerts"].size(), 0);
    EXPECT_THAT(run.err, AllOf(HasSubstr(path + ": " + cause), Not(HasSubstr("looked for")),
                               Not(HasSubstr(S3Rig::kSecret))));
    if (!in_watch) return;
    const CliResult watch = rig.Run({"watch", path});
    EXPECT_EQ(watch.code, 3);
    EXPECT_THAT(watch.err, HasSubstr(path + ": " + cause));
  };
  expect("s3://no-such-bucket/run", "wrong bucket: there is no bucket 'no-such-bucket'");
  expect("s3://a@b/run", "'a@b' is no bucket's name");
  expect(rig.PathOf("ru"), "wrong key: the bucket '" + rig.bucket() + "' has no object 'ru'",
         false);
  const auto good = rig.environment;
  rig.environment["AWS_SECRET_ACCESS_KEY"] = "other";
  expect(rig.PathOf("run"), "wrong secret key");
  rig.environment["AWS_ACCESS_KEY_ID"] = "AKIAOTHER";
  expect(rig.PathOf("run"), "wrong access key");
  rig.environment.erase("AWS_ACCESS_KEY_ID");
  rig.environment.erase("AWS_SECRET_ACCESS_KEY");
  expect(rig.PathOf("run"), "access denied, and no credentials were found");

  // SeaweedFS has no regions, so the gateway answers as AWS does.
  rig.environment = good;
  rig.SetFault([](const HttpRequest& request) -> std::optional<HttpResponse> {
    if (request.headers.at("authorization").find("/eu-west-1/s3/") != std::string::npos) {
      return std::nullopt;
    }
    HttpResponse moved = S3Error(301, "PermanentRedirect");
    moved.headers["x-amz-bucket-region"] = "eu-west-1";
    return moved;
  });
  EXPECT_EQ(rig.Run({"dump", rig.PathOf("run")}).code, 0) << "with none set, it finds the region";
  rig.environment["AWS_REGION"] = "us-west-2";
  expect(rig.PathOf("run"), "wrong region: the bucket '" + rig.bucket() +
                                "' is in eu-west-1, but AWS_REGION says us-west-2");
}

TEST_F(S3, AnOutageInARunIsNeitherAPassNorDamage) {
  rig.Put("run/a/m.csv", "step,loss\n0,1\n");
  rig.Put("run/b/m.csv", "step,loss\n0,1\n");
  PutStep(0, 1);
  PutStep(1, 1);
  rig.environment["AWS_MAX_ATTEMPTS"] = "2";
  // The first fails while the files are searched, and the second while they are read.
  for (const auto& [key, lost] : {std::pair("run", "b/m.csv"), {"trial", "01_worker_0.tfevents"}}) {
    rig.SetFault([lost = lost](const HttpRequest& request) {
      return request.target.ends_with(lost) ? std::optional(S3Error(503, "SlowDown"))
                                            : std::nullopt;
    });
    const CliResult result = rig.Run({"run", Config(key, kHigh), "--format", "json"});
    EXPECT_EQ(result.code, 3) << key;
    EXPECT_EQ(Json::Parse(result.out)["alerts"].size(), 0);
    EXPECT_THAT(result.err, AllOf(HasSubstr("503"), HasSubstr("gave up after 2 attempts")));
    EXPECT_EQ(rig.Run({"run", Config(key, kHigh), "--part", "1/1"}).out, "");
    EXPECT_EQ(rig.Run({"baseline", rig.PathOf(key)}).out, "");
  }
}

TEST_F(S3, CopesWithABrokenListingAndWithObjectsThatChangeAfterIt) {
  PutStep(0, 1);
  PutStep(1, 9);
  // The second step's events came after their page was listed.
  int listings = 0;
  rig.SetFault([&](const HttpRequest& request) -> std::optional<HttpResponse> {
    if (!IsListing(request)) return std::nullopt;
    if (++listings == 1) return HttpResponse{200, "<ListBucketResult><Contents><Key>tri"};
    const std::string index = SmdebugIndex(1, SmdebugRecord("loss", 1, std::vector{9.F}).size());
    return HttpResponse{200, fmt::format("<ListBucketResult><Contents><Key>trial/{}</Key><Size>{}"
                                         "</Size></Contents></ListBucketResult>",
                                         SmdebugIndexPath(1), index.size())};
  });
  const auto alerts = [&](const std::string& key) {
    return Json::Parse(rig.Run({"run", Config(key, kHigh), "--format", "json"}).out);
  };
  EXPECT_THAT(AlertsOf(alerts("trial")), ElementsAre("high@1"));

  // The object is replaced just before the request that starts at `offset`.
  const auto after = [&](const std::string& first, const std::string& later, const char* offset) {
    rig.Put("run/m.csv", first);
    rig.SetFault([=, this](const HttpRequest& request) -> std::optional<HttpResponse> {
      if (!IsListing(request) && request.headers.at("range").starts_with(offset)) {
        rig.Put("run/m.csv", later);
      }
      return std::nullopt;
    });
    return alerts("run");
  };
  const std::string start = "step,loss\n0,1\n";
  EXPECT_THAT(AlertsOf(after(start + "1,2\n", start + "1,9\n", "bytes=0-")), ElementsAre("high@1"));
  std::string log = start;
  for (int step = 1; step < 30'000; ++step) log += fmt::format("{},1\n", step);
  EXPECT_THAT(AlertsOf(after(log + "30000,9\n", log + "30000,9\n30001,1\n", "bytes=16384-")),
              ElementsAre("high@30000"));
  EXPECT_THAT(
      after(log + "30000,1\n", log + "30000,2\n", "bytes=16384-")["problems"].Pluck("message"),
      ElementsAre(HasSubstr("replaced while it was read")));
}

TEST_F(S3, HoldsBaselinesAsRunsOrAsAFile) {
  std::string good = "step,loss\n";
  std::string bad = good;
  for (int step = 0; step < 300; ++step) {
    good += fmt::format("{},{}\n", step, 1 + 10.0 / (step + 1));
    bad += fmt::format("{},{}\n", step, 3 + 10.0 / (step + 1));
  }
  rig.Put("good/m.csv", good);
  const std::string local = dir.Write("good/m.csv", good);
  const std::string run = dir.Write("bad/m.csv", bad);
  rig.Put("baseline.json", rig.Run({"baseline", rig.PathOf("good")}).out);
  const auto against = [&](const std::string& baseline) {
    return rig.Run({"run", run, "--baseline", baseline, "--format", "json"});
  };
  const std::vector<std::string> expected = AlertsOf(Json::Parse(against(local).out));
  ASSERT_THAT(expected, Not(::testing::IsEmpty()));
  EXPECT_EQ(AlertsOf(Json::Parse(against(rig.PathOf("good")).out)), expected);
  EXPECT_EQ(AlertsOf(Json::Parse(against(rig.PathOf("baseline.json")).out)), expected);

  const CliResult wrong = against("s3://no-such-bucket/good");
  EXPECT_EQ(wrong.code, 3);
  EXPECT_THAT(wrong.out, HasSubstr("wrong bucket"));
}

TEST_F(S3, ExportListsAgainForEachRequest) {
  PutStep(0, 1);
  int listings = 0;
  rig.SetFault([&](const HttpRequest& request) -> std::optional<HttpResponse> {
    if (IsListing(request) && ++listings == 2) PutStep(1, 4321);
    return std::nullopt;
  });
  const auto exporter = rig.Start({"export", rig.PathOf("trial"), "--on-request"}, "list\nlist\n");
  EXPECT_EQ(exporter->Wait(), 0);
  EXPECT_THAT(exporter->output(), HasSubstr("4321"));
}

TEST_F(S3, WatchFetchesOnlyTheNewBytesOfALog) {
  std::string log = ScalarFile("loss", std::vector<double>(20'000, 1));
  const auto watcher = rig.Start({"watch", Config("run", kHigh), "--format", "jsonl"});
  watcher->AwaitOutput("there is nothing to read yet");
  rig.Put("run/events.out.tfevents.1", log += ScalarRecord("loss", 20'000, 9));
  watcher->AwaitOutput(R"("step": 20000)");

  const uint64_t before = rig.bytes_served();
  rig.Put("run/events.out.tfevents.1", log += ScalarRecord("loss", 20'001, 1));
  watcher->AwaitOutput(R"("state": "resolved")");
  ASSERT_GT(log.size(), 800'000);
  EXPECT_LT(rig.bytes_served() - before, 18'000) << "the head, and the tail";

  const uint64_t served = rig.bytes_served();
  AwaitListings(2);
  EXPECT_EQ(rig.bytes_served(), served) << "idle, it only lists";
  ::kill(watcher->pid(), SIGTERM);
  EXPECT_EQ(watcher->Wait(), 0);
}

TEST_F(S3, WatchFollowsATrialToItsEndInAnyOrderOfUploads) {
  rig.Put("trial/" + std::string(kSmdebugCollectionsPath), SmdebugCollections());
  PutStep(0, 1);
  const auto watcher =
      rig.Start({"watch", Config("trial", kHigh), "--until-done", "--format=jsonl"});
  watcher->AwaitOutput("watching 1 file");
  const std::string events = SmdebugRecord("loss", 1, std::vector{9.F});
  rig.Put("trial/" + SmdebugIndexPath(1), SmdebugIndex(1, events.size()));
  AwaitListings(2);
  rig.Put("trial/" + SmdebugEventPath(1), events);
  rig.Put("trial/training_job_end.ts", "");
  EXPECT_EQ(watcher->Wait(), 1);
  EXPECT_THAT(watcher->output(), AllOf(HasSubstr(R"("rule": "high")"), Not(HasSubstr("damaged"))));
}

TEST_F(S3, AnOutageInAWatchIsReportedAndIsNoHang) {
  const std::string rules =
      "packs: []\nrules: [{name: high, select: {name: loss}, when: value > 5}, {name: silent, "
      "when: value > 6,"
      " select: {collection: clock, name: clock/seconds_without_step}}]";
  const auto watcher = rig.Start(
      {"watch", Config("trial", rules), "--format", "jsonl", "--until-done", "--done-after", "8s"});
  watcher->AwaitOutput("watching");
  PutStep(0, 1);
  PutStep(1, 9);
  watcher->AwaitOutput(R"("rule": "high")");

  rig.gateway().FailShare(1);
  watcher->AwaitOutput("s3://" + rig.bucket() + " cannot be read: HTTP status 503");
  Sleep(5.5);
  PutStep(2, 1);
  rig.gateway().FailShare(0);
  watcher->AwaitOutput(R"("state": "resolved")");
  EXPECT_THAT(watcher->output(), AllOf(HasSubstr("answers again"), Not(HasSubstr("silent"))));

  // With the server back, silence counts again.
  watcher->AwaitOutput(R"("rule": "silent")");
}

TEST_F(S3, StopsOnTermInAnOutageAndNeverWritesToABucket) {
  const SilentPort dead;
  rig.environment["AWS_ENDPOINT_URL"] = "http://" + dead.address();
  const auto watcher = rig.Start({"watch", rig.PathOf("run"), "--listen", "0"});
  watcher->AwaitOutput("listening");
  ::kill(watcher->pid(), SIGTERM);
  EXPECT_EQ(watcher->Wait(), 0);

  const CliResult result = rig.Run({"watch", dir.path(), "--state", rig.PathOf("state")});
  EXPECT_EQ(result.code, 2);
  EXPECT_THAT(result.err, HasSubstr("--state takes a local path"));
}

}  // namespace
}  // namespace trainrules::testing
