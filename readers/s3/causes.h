#pragma once

#include <string>

#include "readers/s3/credentials.h"
#include "readers/s3/xml.h"

// What S3's errors mean for the user.
namespace trainrules::s3 {

struct FailedRequest {
  std::string bucket;
  std::string endpoint;
  bool is_listing = false;
  const Settings& settings;
  const Credentials& credentials;
};

// The bucket's region, if the reply says that it is not the one that was tried; else empty.
std::string RightRegion(const HttpReply& reply, const Xml& error, const Settings& settings);
// It quotes no secret.
std::string CauseOf(const HttpReply& reply, const Xml& error, const FailedRequest& request);

}  // namespace trainrules::s3
