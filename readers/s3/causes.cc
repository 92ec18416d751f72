#include "readers/s3/causes.h"

#include <fmt/core.h>

namespace trainrules::s3 {
namespace {

std::string KeyInWords(const Credentials& credentials) {
  constexpr size_t kShown = 4;
  const std::string& id = credentials.key_id;
  return fmt::format("the access key ...{} from {}",
                     id.substr(id.size() - std::min(id.size(), kShown)), credentials.origin);
}

}  // namespace

std::string RightRegion(const HttpReply& reply, const Xml& error, const Settings& settings) {
  if (reply.status != 301 && reply.status != 307 && reply.status != 400) return "";
  std::string region(reply.Header("x-amz-bucket-region"));
  if (region.empty()) region = error.TextOf("Region");
  return Settings::IsRegion(region) && region != settings.region ? region : "";
}

std::string CauseOf(const HttpReply& reply, const Xml& error, const FailedRequest& request) {
  const auto& [bucket, endpoint, is_listing, settings, credentials] = request;
  const std::string code = error.TextOf("Code");
  if (reply.status == 0) return fmt::format("no reply from {}: {}", endpoint, reply.error);
  if (const std::string region = RightRegion(reply, error, settings); !region.empty()) {
    return fmt::format("wrong region: the bucket '{}' is in {}, but {} says {}; set AWS_REGION={}",
                       bucket, region,
                       settings.region_origin.empty() ? "the server also" : settings.region_origin,
                       settings.region, region);
  }
  if (code == "NoSuchBucket") {
    return fmt::format("wrong bucket: there is no bucket '{}' at {}", bucket, endpoint);
  }
  if (code == "InvalidAccessKeyId") {
    return fmt::format("wrong access key: {} does not know {}", endpoint, KeyInWords(credentials));
  }
  if (code == "SignatureDoesNotMatch") {
    return "wrong secret key: it does not belong to " + KeyInWords(credentials);
  }
  if (code == "ExpiredToken" || code == "InvalidToken") {
    return fmt::format("the session token from {} {}", credentials.origin,
                       code == "ExpiredToken" ? "has expired" : "is not valid");
  }
  if (code == "RequestTimeTooSkewed") return "this machine's clock is too far from the server's";
  if (code == "InvalidObjectState") return "the object is archived; restore it first";
  if (code == "AccessDenied" && credentials.key_id.empty()) {
    return "access denied, and no credentials were found in the environment, in ~/.aws, or as a "
           "role of this container or instance";
  }
  if (code == "AccessDenied") {
    return fmt::format("access denied: {} needs s3:{}", KeyInWords(credentials),
                       is_listing ? "ListBucket" : "GetObject, and kms:Decrypt for a KMS key");
  }
  constexpr size_t kLongestMessage = 200;
  return fmt::format(
      "{} from {}{}", reply.Describe(), endpoint,
      code.empty()
          ? ""
          : (" (" + code + ": " + error.TextOf("Message")).substr(0, kLongestMessage) + ")");
}

}  // namespace trainrules::s3
