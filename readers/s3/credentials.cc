#include "readers/s3/credentials.h"

#include <fmt/core.h>

#include <algorithm>

#include "readers/follow/file_stamp.h"
#include "readers/remote/retry.h"
#include "readers/s3/credential_process.h"
#include "readers/s3/credential_services.h"

namespace trainrules::s3 {
namespace {

std::optional<Credentials> Keys(Credentials keys) {
  if (keys.key_id.empty() && keys.secret.empty()) return std::nullopt;
  if (keys.key_id.empty() || keys.secret.empty()) {
    FailForGood(fmt::format("{} has only one of the access key and the secret key", keys.origin));
  }
  return keys;
}

std::optional<Credentials> FromEnvironment() {
  return Keys({Variable("AWS_ACCESS_KEY_ID"), Variable("AWS_SECRET_ACCESS_KEY"),
               Variable("AWS_SESSION_TOKEN"), "the environment"});
}

std::optional<Credentials> FromKeysOrProcess(const Profile& profile) {
  const std::string origin = fmt::format("the profile '{}'", profile.name);
  if (auto keys = Keys({profile["aws_access_key_id"], profile["aws_secret_access_key"],
                        profile["aws_session_token"], origin})) {
    return keys;
  }
  if (const std::string command = profile["credential_process"]; !command.empty()) {
    const std::string process = "the credential_process of " + origin;
    return ParseCredentials(OutputOfProcess(command, process), process);
  }
  if (!profile["sso_session"].empty() || !profile["sso_start_url"].empty()) {
    FailForGood(fmt::format(
        "{} signs in by SSO, which is not read. Use a profile with 'credential_process = aws "
        "configure export-credentials --profile {}'",
        origin, profile.name));
  }
  return std::nullopt;
}

std::optional<Credentials> FromProfile(const Profile& profile, const Settings& settings, int depth);

// The credentials with which a profile assumes its role.
std::optional<Credentials> SourceOfRole(const Profile& profile, const Settings& settings,
                                        int depth) {
  constexpr int kLongestChain = 8;
  if (depth > kLongestChain) {
    FailForGood(fmt::format("the source_profile of '{}' leads in a circle", profile.name));
  }
  const std::string parent = profile["source_profile"];
  if (parent == profile.name) return FromKeysOrProcess(profile);
  if (!parent.empty()) return FromProfile(Profile::Named(parent), settings, depth + 1);
  const std::string source = profile["credential_source"];
  if (source == "Environment") return FromEnvironment();
  if (source == "EcsContainer") return FromContainer();
  return source == "Ec2InstanceMetadata" ? FromInstance() : std::nullopt;
}

std::optional<Credentials> FromProfile(const Profile& profile, const Settings& settings,
                                       int depth) {
  const Role role{profile["role_arn"], profile["role_session_name"], profile["external_id"]};
  if (role.arn.empty()) return FromKeysOrProcess(profile);
  if (const std::string file = profile["web_identity_token_file"]; !file.empty()) {
    return AssumeRoleWithToken(role, file, settings);
  }
  const std::optional<Credentials> source = SourceOfRole(profile, settings, depth);
  if (!source) {
    FailForGood(fmt::format(
        "the profile '{}' has a role_arn, but no source_profile or credential_source with keys",
        profile.name));
  }
  return AssumeRole(role, *source, settings);
}

}  // namespace

void Credentials::Sign(HttpCall& call, const std::string& service,
                       const std::string& region) const {
  if (key_id.empty()) return;
  call.aws = {key_id, secret, region, service};
  if (!token.empty()) call.headers.emplace_back("x-amz-security-token", token);
}

Credentials FindCredentials(const Settings& settings) {
  if (auto found = FromEnvironment()) return *found;
  const Profile profile = Profile::Chosen();
  if (const std::string file = Variable("AWS_WEB_IDENTITY_TOKEN_FILE");
      !file.empty() && profile["role_arn"].empty()) {
    const Role role{Variable("AWS_ROLE_ARN"), Variable("AWS_ROLE_SESSION_NAME")};
    if (role.arn.empty()) FailForGood("AWS_WEB_IDENTITY_TOKEN_FILE is set, but not AWS_ROLE_ARN");
    return AssumeRoleWithToken(role, file, settings);
  }
  if (auto found = FromProfile(profile, settings, 0)) return *found;
  if (auto found = FromContainer()) return *found;
  return FromInstance().value_or(Credentials());
}

void CredentialCache::Renew(const Settings& settings) {
  constexpr double kLongestLead = 15 * 60;
  constexpr double kShortestLife = 1;
  current_ = FindCredentials(settings);
  renewed_at_ = UnixSeconds();
  const double life = current_->expires_at - renewed_at_;
  renew_at_ = renewed_at_ + std::max(kShortestLife, life - std::min(kLongestLead, life / 2));
}

Credentials CredentialCache::Get(const Settings& settings) {
  constexpr double kSecondsBetweenTries = 30;
  const std::lock_guard lock(mutex_);
  try {
    if (UnixSeconds() >= renew_at_) Renew(settings);
  } catch (const RemoteError&) {
    if (!current_ || UnixSeconds() >= current_->expires_at) throw;
    renew_at_ = std::min(UnixSeconds() + kSecondsBetweenTries, current_->expires_at);
  }
  return *current_;
}

bool CredentialCache::Replace(const Credentials& refused, const Settings& settings) {
  // A role gives new keys each time, and many objects may be forbidden to all of them.
  constexpr double kSecondsBetweenTries = 2;
  const std::lock_guard lock(mutex_);
  const auto is_same = [&] {
    return current_->secret == refused.secret && current_->token == refused.token;
  };
  if (is_same() && UnixSeconds() - renewed_at_ > kSecondsBetweenTries) Renew(settings);
  return !is_same();
}

}  // namespace trainrules::s3
