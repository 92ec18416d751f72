#pragma once

#include <optional>
#include <string>

#include "readers/s3/credentials.h"

// The servers that hand out temporary credentials. Each call may throw RemoteError.
namespace trainrules::s3 {

struct Role {
  std::string arn;
  std::string session_name;  // These two may be empty.
  std::string external_id;
};

Credentials AssumeRole(const Role& role, const Credentials& source, const Settings& settings);
Credentials AssumeRoleWithToken(const Role& role, const std::string& token_file,
                                const Settings& settings);
// Nothing outside ECS, EKS and SageMaker.
std::optional<Credentials> FromContainer();
// Nothing off EC2, or if the instance has no role.
std::optional<Credentials> FromInstance();

// The JSON of the last two, and of a credential_process.
Credentials ParseCredentials(std::string_view json, const std::string& origin);

}  // namespace trainrules::s3
