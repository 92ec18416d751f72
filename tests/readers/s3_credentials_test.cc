// Each source of credentials hands out the server's real keys, so a read proves that they were
// used.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <ctime>

#include "tests/support/s3_rig.h"

namespace trainrules::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string KeysAsIni() {
  return fmt::format("aws_access_key_id = {}\r\naws_secret_access_key={}\n", S3Rig::kKeyId,
                     S3Rig::kSecret);
}

std::string KeysAsJson(const std::string& more = R"("Expiration": "2999-01-01T00:00:00Z")") {
  return fmt::format("{{\n \"AccessKeyId\" : \"{}\",\n \"SecretAccessKey\": \"{}\",\n {}\n}}\n",
                     S3Rig::kKeyId, S3Rig::kSecret, more);
}

HttpResponse KeysFromSts(const HttpRequest& /*request*/) {
  return {200, fmt::format("<Response><Result><Credentials><AccessKeyId>{}</AccessKeyId>"
                           "<SecretAccessKey>{}</SecretAccessKey><Expiration>2999-01-01T00:00:00Z"
                           "</Expiration></Credentials></Result></Response>",
                           S3Rig::kKeyId, S3Rig::kSecret)};
}

class S3Credentials : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    if (S3Rig::IsMissing()) GTEST_SKIP() << "SeaweedFS is not installed; see tools/s3_server.sh";
  }

  void SetUp() override {
    rig.Put("run/m.csv", "step,loss\n0,7\n");
    rig.environment.erase("AWS_ACCESS_KEY_ID");
    rig.environment.erase("AWS_SECRET_ACCESS_KEY");
  }
  // "read", or what went wrong.
  std::string Outcome() const {
    const CliResult result = rig.Run({"dump", rig.PathOf("run")});
    if (result.code == 0 && result.out.find("\"value\": 7") != std::string::npos) return "read";
    EXPECT_EQ(result.code, 3);
    EXPECT_THAT(result.err, Not(HasSubstr(S3Rig::kSecret)));
    return result.err;
  }

  S3Rig rig;
};

TEST_F(S3Credentials, ComeFromProfilesWithTheirEndpointAndRegion) {
  rig.home.Write(".aws/credentials", "# mine\n[default]\n" + KeysAsIni());
  EXPECT_EQ(Outcome(), "read");
  rig.home.Write(".aws/credentials", "\xEF\xBB\xBF[default]\n" + KeysAsIni());
  EXPECT_EQ(Outcome(), "read");

  rig.environment["AWS_PROFILE"] = "team";
  EXPECT_THAT(Outcome(), HasSubstr("there is no profile 'team'"));
  rig.home.Write(".aws/config",
                 "[profile  team]\nregion = eu-north-1\nservices = own\n" + KeysAsIni() +
                     "[services own]\ns3 =\n  endpoint_url = " + rig.gateway().url() + "/\n");
  rig.environment.erase("AWS_ENDPOINT_URL");
  // Should the profile's endpoint be missed, this keeps the request on loopback.
  rig.environment["https_proxy"] = rig.gateway().url();
  EXPECT_EQ(Outcome(), "read");
  EXPECT_THAT(rig.gateway().requests().back().headers.at("authorization"),
              HasSubstr("/eu-north-1/s3/"));

  rig.environment["AWS_ACCESS_KEY_ID"] = "AKIAOTHER";
  EXPECT_THAT(Outcome(), HasSubstr("only one of the access key and the secret key"));
  rig.environment["AWS_SECRET_ACCESS_KEY"] = "other";
  EXPECT_THAT(Outcome(), HasSubstr("from the environment"));
}

TEST_F(S3Credentials, ComeFromAProcess) {
  const auto outcome_of = [&](const std::string& command) {
    rig.home.Write(".aws/config", "[default]\ncredential_process = " + command + "\n");
    return Outcome();
  };
  const std::string keys = rig.home.Write("my $keys", KeysAsJson("\"Version\": 1"));
  EXPECT_EQ(outcome_of("cat \"" + keys + "\""), "read");
  EXPECT_THAT(outcome_of("sh -c 'exit 4'"), HasSubstr("'default' failed with exit status 4"));
  EXPECT_THAT(outcome_of("no-such-program"), HasSubstr("cannot start"));
  EXPECT_THAT(outcome_of(std::string("echo ") + S3Rig::kSecret), HasSubstr("gave no JSON object"));
}

TEST_F(S3Credentials, ComeFromWebIdentity) {
  Receiver sts(KeysFromSts);
  rig.environment["AWS_ENDPOINT_URL_STS"] = sts.url();
  rig.environment["AWS_ROLE_ARN"] = "arn:aws:iam::1:role/watch";
  rig.environment["AWS_WEB_IDENTITY_TOKEN_FILE"] = rig.home.Write("token", "a.b+c\n");
  EXPECT_EQ(Outcome(), "read");
  ASSERT_EQ(sts.requests().size(), 1);
  EXPECT_EQ(sts.requests()[0].body,
            "Action=AssumeRoleWithWebIdentity&RoleArn=arn%3Aaws%3Aiam%3A%3A1%3Arole%2Fwatch&"
            "RoleSessionName=trainrules&Version=2011-06-15&WebIdentityToken=a.b%2Bc");

  Receiver refusing([](const HttpRequest&) { return S3Error(400, "InvalidIdentityToken"); });
  rig.environment["AWS_ENDPOINT_URL_STS"] = refusing.url();
  EXPECT_THAT(Outcome(), HasSubstr("role/watch: InvalidIdentityToken"));
}

TEST_F(S3Credentials, ComeFromARoleThatAProfileAssumes) {
  Receiver sts(KeysFromSts);
  rig.environment["AWS_ENDPOINT_URL_STS"] = sts.url();
  const std::string role =
      "[default]\nrole_arn = arn:watch\nsource_profile = base\n[profile base]\n";
  rig.home.Write(".aws/config", role + "aws_access_key_id = BASE\naws_secret_access_key = s\n");
  EXPECT_EQ(Outcome(), "read");
  EXPECT_THAT(sts.requests().at(0).headers.at("authorization"),
              AllOf(HasSubstr("Credential=BASE/"), HasSubstr("/us-east-1/sts/")));
  rig.home.Write(".aws/config", role + "role_arn = arn:other\nsource_profile = default\n");
  EXPECT_THAT(Outcome(), HasSubstr("leads in a circle"));
}

TEST_F(S3Credentials, ComeFromTheContainerAndAreRenewedBeforeTheyExpire) {
  Receiver agent([](const HttpRequest& request) {
    if (request.headers.at("authorization") != "pod-token") return HttpResponse{401};
    const std::time_t soon = std::time(nullptr) + 3;
    std::tm parts{};
    std::string text(sizeof "2026-01-01T00:00:00Z" - 1, ' ');
    std::strftime(text.data(), text.size() + 1, "%FT%TZ", ::gmtime_r(&soon, &parts));
    return HttpResponse{200, KeysAsJson(R"("Expiration": ")" + text + "\"")};
  });
  rig.environment["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = agent.url() + "/v1/credentials";
  rig.environment["AWS_CONTAINER_AUTHORIZATION_TOKEN"] = "stale";
  EXPECT_THAT(Outcome(), HasSubstr("the container's role: HTTP status 401"));
  rig.environment["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"] = rig.home.Write("token", "pod-token");
  EXPECT_EQ(Outcome(), "read");

  const size_t before = agent.requests().size();
  const auto watcher = rig.Start({"watch", rig.PathOf("run")});
  EXPECT_TRUE(Eventually([&] { return agent.requests().size() >= before + 2; }));

  // This is loopback too, but by none of the names that may get the token.
  rig.environment["AWS_CONTAINER_CREDENTIALS_FULL_URI"] =
      "http://2130706433" + agent.url().substr(agent.url().rfind(':'));
  EXPECT_THAT(Outcome(), HasSubstr("must come from https, loopback"));
}

TEST_F(S3Credentials, ComeFromTheInstanceUnlessThatIsSwitchedOff) {
  Receiver metadata([](const HttpRequest& request) {
    const std::string roles = "/latest/meta-data/iam/security-credentials/";
    if (request.method == "PUT" && request.target == "/latest/api/token")
      return HttpResponse{200, "t"};
    if (!request.headers.contains("x-aws-ec2-metadata-token")) return HttpResponse{401};
    if (request.target == roles) return HttpResponse{200, "trainer"};
    return request.target == roles + "trainer" ? HttpResponse{200, KeysAsJson()}
                                               : HttpResponse{404};
  });
  rig.environment["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = metadata.url();
  EXPECT_THAT(Outcome(), HasSubstr("no credentials were found"));
  EXPECT_EQ(metadata.requests().size(), 0);
  rig.environment.erase("AWS_EC2_METADATA_DISABLED");
  EXPECT_EQ(Outcome(), "read");
}

TEST_F(S3Credentials, ASessionTokenIsSentAndSigned) {
  rig.SetFault([](const HttpRequest&) { return S3Error(400, "ExpiredToken"); });
  const std::string keys = rig.home.Write("keys", KeysAsJson(R"("SessionToken": "t\/oken")"));
  rig.home.Write(".aws/config", "[default]\ncredential_process = cat " + keys + "\n");
  EXPECT_THAT(Outcome(), HasSubstr("of the profile 'default' has expired"));
  const HttpRequest request = rig.gateway().requests().at(0);
  EXPECT_EQ(request.headers.at("x-amz-security-token"), "t/oken");
  EXPECT_THAT(
      request.headers.at("authorization"),
      HasSubstr("SignedHeaders=host;x-amz-content-sha256;x-amz-date;x-amz-security-token,"));
}

}  // namespace
}  // namespace trainrules::testing
