#pragma once

#include <map>
#include <string>

// What AWS's own tools read from the environment, ~/.aws/config and ~/.aws/credentials.
namespace trainrules::s3 {

// Empty if it is not set.
std::string Variable(const char* name);
// At most 1 MiB, and trimmed. Throws RemoteError.
std::string ReadSmallFile(const std::string& path);

struct Profile {
  std::string name;
  // What is indented below "s3 =" has keys such as "s3.addressing_style".
  std::map<std::string, std::string> values;

  // Both files' settings of it. Throws RemoteError if there is no such profile, but for "default".
  static Profile Named(const std::string& name);
  // The one that AWS_PROFILE names, or the default.
  static Profile Chosen();

  // Empty if it is not set.
  std::string operator[](const std::string& key) const;
};

struct Settings {
  // Throws RemoteError.
  static Settings Load();

  // AWS's own address of "s3" or "sts".
  static std::string HostOf(const std::string& service, const std::string& region);
  static bool IsRegion(const std::string& text);

  std::string region = "us-east-1";
  std::string region_origin;  // What set it, for messages. Empty if nothing did.
  std::string s3_endpoint;    // With no slash at the end. Empty for AWS itself.
  std::string sts_endpoint;
  std::string addressing_style;
  std::string ca_file;
  int attempts = 0;
};

}  // namespace trainrules::s3
