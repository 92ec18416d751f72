#include "readers/s3/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <sstream>

#include "model/text.h"
#include "net/url.h"
#include "readers/io/files.h"
#include "readers/io/storage.h"
#include "readers/remote/paths.h"
#include "readers/remote/retry.h"
#include "readers/text/encoding.h"

namespace trainrules::s3 {
namespace {

using Values = std::map<std::string, std::string>;

std::string PathOfFile(const char* variable, const char* name) {
  std::string path = Variable(variable);
  if (path.empty()) path = std::string("~/.aws/") + name;
  if (path.starts_with("~/")) path.replace(0, 1, Variable("HOME"));
  return path;
}

std::string ConfigPath() { return PathOfFile("AWS_CONFIG_FILE", "config"); }
std::string CredentialsPath() { return PathOfFile("AWS_SHARED_CREDENTIALS_FILE", "credentials"); }

// `[ profile  "a" ]` is "profile a".
std::string SectionName(std::string_view line) {
  std::string inside(line.substr(1, line.find(']') - 1));
  std::erase(inside, '"');
  std::vector<std::string> words;
  std::istringstream stream(inside);
  for (std::string word; stream >> word;) words.push_back(word);
  return Join(words, " ");
}

// Returns whether the file has the section.
bool ReadSection(const std::string& path, const std::string& wanted, Values& values) {
  if (IsRemote(path) || !IsFile(path)) return false;
  std::istringstream lines(DecodeText(ReadSmallFile(path)));
  bool has_section = false;
  bool is_inside = false;
  std::string parent;
  for (std::string raw; std::getline(lines, raw);) {
    const std::string_view line = Trim(raw);
    if (line.starts_with('[')) {
      is_inside = SectionName(line) == wanted;
      has_section = has_section || is_inside;
      parent.clear();
    }
    const size_t equals = line.find('=');
    if (!is_inside || equals == std::string_view::npos || !IsLetter(line.front())) continue;
    const std::string key = Lowercase(Trim(line.substr(0, equals)));
    const std::string_view value = Trim(line.substr(equals + 1));
    if (!IsSpace(raw.front())) parent.clear();
    values[parent + key] = value;
    if (value.empty() && parent.empty()) parent = key + ".";
  }
  return has_section;
}

struct Found {
  std::string value;
  std::string origin;
};

Found FirstSet(std::initializer_list<const char*> variables, const Profile& profile,
               std::initializer_list<std::string> keys) {
  for (const char* variable : variables) {
    if (std::string value = Variable(variable); !value.empty()) return {value, variable};
  }
  for (const std::string& key : keys) {
    if (std::string value = profile[key]; !value.empty()) {
      return {value, fmt::format("the profile '{}'", profile.name)};
    }
  }
  return {};
}

std::string EndpointOf(const char* variable, const std::string& service, const Profile& profile) {
  auto [address, origin] = FirstSet({variable, "AWS_ENDPOINT_URL"}, profile,
                                    {service + ".endpoint_url", "endpoint_url"});
  const std::optional<Url> url = Url::Parse(address);
  if (!address.empty() && (!url || (url->scheme != "http" && url->scheme != "https"))) {
    FailForGood(fmt::format("the endpoint in {} must start with http:// or https://", origin));
  }
  while (address.ends_with('/')) address.pop_back();
  return address;
}

}  // namespace

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : std::string(Trim(value));
}

std::string ReadSmallFile(const std::string& path) {
  constexpr uint64_t kLargest = 1 << 20;
  try {
    if (IsRemote(path)) throw ReadError("it must be a local file");
    const auto file = LocalStorage().Open(path);
    if (file->size() > kLargest) throw ReadError("it is over 1 MiB");
    return std::string(Trim(file->ReadString(0, kLargest)));
  } catch (const ReadError& error) {
    FailForGood(path + ": " + error.what());
  }
}

Profile Profile::Named(const std::string& name) {
  Profile profile{name};
  if (name == "default") ReadSection(ConfigPath(), name, profile.values);
  const bool is_configured = ReadSection(ConfigPath(), "profile " + name, profile.values);
  if (!ReadSection(CredentialsPath(), name, profile.values) && !is_configured &&
      name != "default") {
    FailForGood(
        fmt::format("there is no profile '{}' in {} or {}", name, ConfigPath(), CredentialsPath()));
  }
  if (const std::string services = profile["services"]; !services.empty()) {
    ReadSection(ConfigPath(), "services " + services, profile.values);
  }
  return profile;
}

Profile Profile::Chosen() {
  const std::string name = FirstSet({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}, {}, {}).value;
  return Named(name.empty() ? "default" : name);
}

std::string Profile::operator[](const std::string& key) const {
  const auto found = values.find(key);
  return found == values.end() ? "" : found->second;
}

Settings Settings::Load() {
  const Profile profile = Profile::Chosen();
  Settings settings{.s3_endpoint = EndpointOf("AWS_ENDPOINT_URL_S3", "s3", profile),
                    .sts_endpoint = EndpointOf("AWS_ENDPOINT_URL_STS", "sts", profile),
                    .addressing_style = profile["s3.addressing_style"],
                    .ca_file = FirstSet({"AWS_CA_BUNDLE"}, profile, {"ca_bundle"}).value,
                    .attempts = RetryPolicy::kUsualAttempts};
  if (const Found region = FirstSet({"AWS_REGION", "AWS_DEFAULT_REGION"}, profile, {"region"});
      !region.value.empty()) {
    if (!IsRegion(region.value)) {
      FailForGood(fmt::format("'{}' in {} is no region's name", region.value, region.origin));
    }
    settings.region = region.value;
    settings.region_origin = region.origin;
  }
  if (const auto [text, origin] = FirstSet({"AWS_MAX_ATTEMPTS"}, profile, {"max_attempts"});
      !text.empty()) {
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, settings.attempts).ptr != end || settings.attempts < 1) {
      FailForGood(fmt::format("'{}' in {} is no number of attempts", text, origin));
    }
  }
  return settings;
}

std::string Settings::HostOf(const std::string& service, const std::string& region) {
  return fmt::format("{}.{}.amazonaws.com{}", service, region,
                     region.starts_with("cn-") ? ".cn" : "");
}

bool Settings::IsRegion(const std::string& text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) {
    return IsLetter(c) || IsDigit(c) || c == '-' || c == '_';
  });
}

}  // namespace trainrules::s3
