#include "net/http.h"

#include <gmock/gmock.h>

#include "net/url.h"
#include "tests/support/receiver.h"

namespace trainrules::testing {
namespace {

using ::testing::HasSubstr;
using Failure = HttpReply::Failure;

TEST(HttpClient, ReturnsStatusHeadersAndBody) {
  const Receiver server([](const HttpRequest& request) {
    return HttpResponse{.status = 404,
                        .body = request.method + request.body,
                        .headers = {{"Content-Type", "text/plain"}}};
  });
  HttpClient client;
  const HttpReply reply = client.Send({.url = server.url(), .method = "PUT", .body = " this"});
  EXPECT_EQ(reply.Describe(), "HTTP status 404");
  EXPECT_EQ(reply.Header("content-type"), "text/plain");
  EXPECT_EQ(reply.body, "PUT this");
  EXPECT_EQ(client.Send({.url = server.url()}).body, "GET");
  EXPECT_THAT(client.Send({.url = server.url(), .most_body_bytes = 2}).error,
              HasSubstr("longer than 2 bytes"));
}

TEST(HttpClient, SaysWhetherAFailureMayPass) {
  const SilentPort silent;
  const std::string url = "http://" + silent.address();
  HttpClient client;
  EXPECT_EQ(client.Send({.url = url, .timeout_seconds = 0.05}).failure, Failure::kPassing);
  EXPECT_EQ(client.Send({.url = url, .cancelled = [] { return true; }}).failure,
            Failure::kCancelled);
  EXPECT_EQ(client.Send({.url = "file:///dev/null"}).failure, Failure::kLasting);
  EXPECT_EQ(client.Send({.url = url, .headers = {{"A", "b\r\nC: d"}}}).failure, Failure::kLasting);
}

TEST(Url, EncodesDecodesAndHidesPasswords) {
  EXPECT_EQ(PercentEncode("a b+c/é~", "/"), "a%20b%2Bc/%C3%A9~");
  EXPECT_EQ(FormDecode("a+b%2Bc%zz%41"), "a b+c%zzA");
  const Url url = Url::Parse("HTTP://user:secret@[::1]:9090/api?token=1").value();
  EXPECT_EQ(url.Origin(), "http://[::1]:9090");
  EXPECT_EQ(url.host(), "[::1]");
  EXPECT_EQ(url.path, "/api?token=1");
  EXPECT_FALSE(Url::Parse("localhost:9090"));
}

}  // namespace
}  // namespace trainrules::testing
