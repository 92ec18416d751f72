#include "readers/s3/bucket.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <ctime>

#include "model/text.h"
#include "net/url.h"
#include "readers/follow/file_stamp.h"
#include "readers/io/storage.h"
#include "readers/s3/causes.h"
#include "readers/text/timestamp.h"

namespace trainrules::s3 {
namespace {

constexpr const char* kSha256OfNothing =
    "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
constexpr double kLongestRequest = 600;
constexpr int kLongestStall = 20;
constexpr double kSecondsGivenUp = 10;

uint64_t NumberIn(std::string_view text) {
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::string BareEtag(std::string etag) {
  std::erase(etag, '"');
  return etag;
}

Object ObjectOf(const std::string& key, const HttpReply& reply) {
  const std::string_view range = reply.Header("content-range");
  std::tm time{};
  const bool has_time = ::strptime(std::string(reply.Header("last-modified")).c_str(),
                                   "%a, %d %b %Y %H:%M:%S", &time) != nullptr;
  return {key,
          reply.status == 200 ? reply.body.size() : NumberIn(range.substr(range.find('/') + 1)),
          BareEtag(std::string(reply.Header("etag"))),
          has_time ? static_cast<double>(::timegm(&time)) : 0};
}

// Returns the token of the next page, if there is one.
std::string TakePage(const Xml& page, Bucket::Contents& contents) {
  const bool is_encoded = page.TextOf("EncodingType") == "url";
  const auto decoded = [&](const std::string& text) {
    return is_encoded ? FormDecode(text) : text;
  };
  TimestampParser times;
  for (const Xml& entry : page.children) {
    if (entry.name == "CommonPrefixes") contents.folders.push_back(decoded(entry.TextOf("Prefix")));
    if (entry.name != "Contents") continue;
    contents.objects.push_back({decoded(entry.TextOf("Key")), NumberIn(entry.TextOf("Size")),
                                BareEtag(entry.TextOf("ETag")),
                                times.Parse(entry.TextOf("LastModified")).value_or(0)});
  }
  ++contents.pages;
  return page.TextOf("IsTruncated") == "true" ? page.TextOf("NextContinuationToken") : "";
}

}  // namespace

bool Bucket::Answer::is_forbidden() const {
  return reply.status == 403 && (code == "AccessDenied" || code == "InvalidObjectState");
}

void Bucket::Answer::Fail() const {
  if (code == "RequestTimeout") throw RemoteError(RemoteError::Kind::kPassing, cause);
  FailAfter(reply, cause);
}

Settings Bucket::CurrentSettings() {
  const auto is_allowed = [](char c) {
    return IsLetter(c) || IsDigit(c) || c == '.' || c == '-' || c == '_';
  };
  if (name_.empty() || name_.starts_with('.') || !std::ranges::all_of(name_, is_allowed)) {
    FailForGood(fmt::format("'{}' is no bucket's name; write s3://BUCKET/KEY", name_));
  }
  const std::lock_guard lock(mutex_);
  if (!settings_) settings_ = Settings::Load();
  return *settings_;
}

std::string Bucket::UrlOf(const Settings& settings) const {
  const bool is_aws = settings.s3_endpoint.empty();
  std::string url =
      is_aws ? "https://" + Settings::HostOf("s3", settings.region) : settings.s3_endpoint;
  // AWS's certificate covers no name with a dot in it.
  const bool suits_host =
      name_ == Lowercase(name_) && name_.find_first_of("._") == std::string::npos;
  if (settings.addressing_style == "virtual" ||
      (is_aws && suits_host && settings.addressing_style != "path")) {
    return url.insert(url.find("://") + 3, name_ + ".");
  }
  return url + "/" + name_;
}

Bucket::Answer Bucket::Get(const std::string& key, const std::string& query,
                           const std::string& range) {
  for (bool may_move = true, may_renew = true;;) {
    const Settings settings = CurrentSettings();
    const Credentials credentials = credentials_.Get(settings);
    HttpCall call{.url = UrlOf(settings) + "/" + PercentEncode(key, "/") + query,
                  .headers = {{"x-amz-content-sha256", kSha256OfNothing}},
                  .timeout_seconds = kLongestRequest,
                  .stall_seconds = kLongestStall,
                  .ca_file = settings.ca_file};
    if (!range.empty()) call.headers.emplace_back("range", range);
    credentials.Sign(call, "s3", settings.region);
    Answer answer{SendOnThisThread(call)};
    if (answer.reply.ok()) return answer;

    answer.error = Xml::Parse(answer.reply.body).value_or(Xml());
    answer.code = answer.error.TextOf("Code");
    const std::string region = RightRegion(answer.reply, answer.error, settings);
    if (!region.empty() && settings.region_origin.empty() && std::exchange(may_move, false)) {
      const std::lock_guard lock(mutex_);
      settings_->region = region;
      continue;
    }
    const bool blames_keys = answer.reply.status == 403 || answer.code.ends_with("Token");
    if (blames_keys && std::exchange(may_renew, false) &&
        credentials_.Replace(credentials, settings)) {
      continue;
    }
    answer.cause = CauseOf(answer.reply, answer.error,
                           {name_, Url::Parse(call.url).value_or(Url()).Origin(),
                            /*is_listing=*/!query.empty(), settings, credentials});
    return answer;
  }
}

Bucket::Answer Bucket::GetRange(const std::string& key, uint64_t offset, uint64_t length) {
  return Get(key, "", fmt::format("bytes={}-{}", offset, offset + length - 1));
}

void Bucket::Retrying(Refusal refusal, const std::function<void()>& attempt) {
  const RetryPolicy policy{"s3://" + name_, CurrentSettings().attempts,
                           refusal != Refusal::kIsFinal};
  if (const std::lock_guard lock(mutex_); SteadySeconds() < given_up_until_) {
    throw RemoteError(RemoteError::Kind::kPassing, given_up_);
  }
  try {
    Retry(policy, attempt);
  } catch (const RemoteError& error) {
    const std::lock_guard lock(mutex_);
    if (!error.is_lasting() && !AreOutagesWaitedOut()) {
      given_up_ = error.what();
      given_up_until_ = SteadySeconds() + kSecondsGivenUp;
    }
    throw;
  }
}

Bucket::Contents Bucket::List(const std::string& prefix, bool deep, Refusal refusal) {
  Contents contents;
  std::string token;
  do {
    // A signature needs the names in order.
    const std::string query =
        fmt::format("?{}{}encoding-type=url&list-type=2&prefix={}",
                    token.empty() ? "" : "continuation-token=" + PercentEncode(token) + "&",
                    deep ? "" : "delimiter=%2F&", PercentEncode(prefix));
    Retrying(refusal, [&] {
      const Answer answer = Get("", query, "");
      if (answer.is_forbidden() && refusal == Refusal::kIsAbsence) return token.clear();
      if (!answer.reply.ok()) answer.Fail();
      const std::optional<Xml> page = Xml::Parse(answer.reply.body);
      if (!page || page->name != "ListBucketResult") {
        throw RemoteError(RemoteError::Kind::kPassing, "the reply is no listing of a bucket");
      }
      const std::string next = page->TextOf("NextContinuationToken");
      if (page->TextOf("IsTruncated") == "true" && (next.empty() || next == token)) {
        FailForGood("the server cut the listing short, and gave no way to go on");
      }
      token = TakePage(*page, contents);
    });
    if (std::max(contents.objects.size() + contents.folders.size(), contents.pages) >
        kMostObjects) {
      FailForGood("there are over 1,000,000 objects below it; name a longer prefix");
    }
  } while (!token.empty());
  return contents;
}

// A HEAD request would not say why it failed.
std::optional<Object> Bucket::Find(const std::string& key, Refusal refusal) {
  std::optional<Object> object;
  Retrying(refusal, [&] {
    const Answer answer = GetRange(key, 0, 1);
    if (answer.reply.ok()) {
      object = ObjectOf(key, answer.reply);
    } else if (answer.reply.status == 416) {
      object = Object{key};
    } else if (!answer.is_missing() && !(answer.is_forbidden() && refusal == Refusal::kIsAbsence)) {
      answer.Fail();
    }
  });
  return object;
}

Bucket::Part Bucket::Read(const std::string& key, uint64_t offset, uint64_t length) {
  Part part;
  Retrying(Refusal::kIsOutage, [&] {
    Answer answer = GetRange(key, offset, length);
    HttpReply& reply = answer.reply;
    if (answer.is_missing()) return;
    if (answer.is_forbidden()) throw ReadError(answer.cause);
    if (!reply.ok() && reply.status != 416) answer.Fail();
    part.object = ObjectOf(key, reply);
    // Some servers know no ranges.
    if (reply.status == 200)
      part.bytes = reply.body.substr(std::min(offset, reply.body.size()), length);
    if (reply.status == 206) part.bytes = std::move(reply.body);
  });
  return part;
}

}  // namespace trainrules::s3
