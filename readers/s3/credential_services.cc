#include "readers/s3/credential_services.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <map>

#include "model/text.h"
#include "net/url.h"
#include "readers/json/record.h"
#include "readers/remote/retry.h"
#include "readers/s3/xml.h"
#include "readers/text/timestamp.h"

namespace trainrules::s3 {
namespace {

constexpr size_t kLongestReply = 1 << 20;

// Messages never quote a reply, which may hold a secret.
Credentials Checked(Credentials credentials, const std::string& expiry) {
  if (credentials.key_id.empty() || credentials.secret.empty()) {
    FailForGood(credentials.origin + " gave no AccessKeyId and SecretAccessKey");
  }
  if (expiry.empty()) return credentials;
  const std::optional<double> time = TimestampParser().Parse(expiry);
  if (!time) FailForGood(credentials.origin + " gave an Expiration that is no time");
  credentials.expires_at = *time;
  return credentials;
}

// The names are in order, as a signature needs.
std::string StsParameters(const std::string& action, const Role& role) {
  return fmt::format(
      "Action={}{}&RoleArn={}&RoleSessionName={}&Version=2011-06-15", action,
      role.external_id.empty() ? "" : "&ExternalId=" + PercentEncode(role.external_id),
      PercentEncode(role.arn),
      PercentEncode(role.session_name.empty() ? "trainrules" : role.session_name));
}

HttpCall StsCall(const Settings& settings) {
  const std::string endpoint = settings.sts_endpoint.empty()
                                   ? "https://" + Settings::HostOf("sts", settings.region)
                                   : settings.sts_endpoint;
  return {.url = endpoint + "/", .most_body_bytes = kLongestReply, .ca_file = settings.ca_file};
}

Credentials AskSts(const HttpCall& call, const Role& role) {
  const HttpReply reply = SendOnThisThread(call);
  const Xml xml = Xml::Parse(reply.body).value_or(Xml());
  const std::string origin = "the role " + role.arn;
  if (reply.ok()) {
    return Checked({xml.TextOf("AccessKeyId"), xml.TextOf("SecretAccessKey"),
                    xml.TextOf("SessionToken"), origin},
                   xml.TextOf("Expiration"));
  }
  const std::string code = xml.TextOf("Code");
  const std::string message =
      fmt::format("cannot assume {}: {}", origin,
                  code.empty() ? reply.Describe() : code + ": " + xml.TextOf("Message"));
  if (code == "Throttling" || code == "IDPCommunicationError") {
    throw RemoteError(RemoteError::Kind::kPassing, message);
  }
  FailAfter(reply, message);
}

HttpCall NearbyCall(std::string url, double connect_seconds) {
  constexpr double kSeconds = 5;
  return {.url = std::move(url),
          .timeout_seconds = kSeconds,
          .connect_timeout_seconds = connect_seconds,
          .most_body_bytes = kLongestReply,
          .use_proxy = false};
}

// The token goes in the clear only to this machine, or to the agents of ECS and EKS.
bool MayGetToken(const std::string& address) {
  const std::optional<Url> url = Url::Parse(address);
  if (!url) return false;
  const std::string host(url->host());
  in_addr number{};
  return url->scheme == "https" || host == "localhost" || host == "[::1]" ||
         host == "169.254.170.2" || host == "169.254.170.23" || host == "[fd00:ec2::23]" ||
         (host.starts_with("127.") && ::inet_pton(AF_INET, host.c_str(), &number) == 1);
}

}  // namespace

Credentials ParseCredentials(std::string_view json, const std::string& origin) {
  json::Record record;
  json = Trim(json);
  if (record.Parse(json) != json::Record::Status::kWhole) {
    FailForGood(origin + " gave no JSON object");
  }
  std::map<std::string_view, std::string> values;
  for (size_t i = 0; i < record.names().size(); ++i) {
    values[record.names()[i]] = record.cells()[i].text;
  }
  return Checked({values["AccessKeyId"], values["SecretAccessKey"],
                  values[values.contains("Token") ? "Token" : "SessionToken"], origin},
                 values["Expiration"]);
}

Credentials AssumeRole(const Role& role, const Credentials& source, const Settings& settings) {
  HttpCall call = StsCall(settings);
  call.url += "?" + StsParameters("AssumeRole", role);
  source.Sign(call, "sts", settings.region);
  return AskSts(call, role);
}

Credentials AssumeRoleWithToken(const Role& role, const std::string& token_file,
                                const Settings& settings) {
  HttpCall call = StsCall(settings);
  call.method = "POST";
  call.headers = {{"Content-Type", "application/x-www-form-urlencoded"}};
  call.body = StsParameters("AssumeRoleWithWebIdentity", {role.arn, role.session_name}) +
              "&WebIdentityToken=" + PercentEncode(ReadSmallFile(token_file));
  return AskSts(call, role);
}

std::optional<Credentials> FromContainer() {
  const std::string relative = Variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  const std::string address = relative.empty() ? Variable("AWS_CONTAINER_CREDENTIALS_FULL_URI")
                                               : "http://169.254.170.2" + relative;
  if (address.empty()) return std::nullopt;
  if (!MayGetToken(address)) {
    FailForGood(
        "the container's credentials must come from https, loopback, or the address of "
        "ECS or EKS; see AWS_CONTAINER_CREDENTIALS_FULL_URI");
  }
  HttpCall call = NearbyCall(address, 2);
  const std::string file = Variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
  const std::string token =
      file.empty() ? Variable("AWS_CONTAINER_AUTHORIZATION_TOKEN") : ReadSmallFile(file);
  if (!token.empty()) call.headers = {{"Authorization", token}};
  const HttpReply reply = SendOnThisThread(call);
  if (!reply.ok()) FailAfter(reply, "cannot get the container's role: " + reply.Describe());
  return ParseCredentials(reply.body, "the container's role");
}

std::optional<Credentials> FromInstance() {
  if (Lowercase(Variable("AWS_EC2_METADATA_DISABLED")) == "true") return std::nullopt;
  std::string endpoint = Variable("AWS_EC2_METADATA_SERVICE_ENDPOINT");
  if (endpoint.empty()) endpoint = "http://169.254.169.254";
  if (endpoint.ends_with('/')) endpoint.pop_back();

  HttpCall call = NearbyCall(endpoint + "/latest/api/token", 1);
  call.method = "PUT";
  call.timeout_seconds = 1;
  call.headers = {{"X-aws-ec2-metadata-token-ttl-seconds", "60"}};
  const HttpReply token = SendOnThisThread(call);
  // A token's reply may not reach a container, where the first version of the service still does.
  call = NearbyCall(endpoint + "/latest/meta-data/iam/security-credentials/", 1);
  if (token.ok()) call.headers = {{"X-aws-ec2-metadata-token", std::string(Trim(token.body))}};
  HttpReply reply = SendOnThisThread(call);
  if (reply.status == 404 || (!token.ok() && !reply.ok())) return std::nullopt;
  if (reply.ok()) {
    call.url += PercentEncode(Trim(reply.body.substr(0, reply.body.find('\n'))), "+=,@");
    reply = SendOnThisThread(call);
  }
  if (!reply.ok()) FailAfter(reply, "cannot get the instance's role: " + reply.Describe());
  return ParseCredentials(reply.body, "the instance's role");
}

}  // namespace trainrules::s3
