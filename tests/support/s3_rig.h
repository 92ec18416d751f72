#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "net/http.h"
#include "tests/support/outside_program.h"
#include "tests/support/receiver.h"

namespace trainrules::testing {

// A new bucket on a SeaweedFS that checks signatures, behind a gateway that records requests and
// can answer in its place. The server is started once, on loopback.
class S3Rig {
 public:
  static constexpr const char* kKeyId = "AKIATESTTESTTEST1234";
  static constexpr const char* kSecret = "test/secret+key";
  using Fault = std::function<std::optional<HttpResponse>(const HttpRequest&)>;

  // Outside CI, tests are skipped on a machine that could not install the server.
  static bool IsMissing();

  S3Rig();

  const std::string& bucket() const { return bucket_; }
  std::string PathOf(const std::string& key) const { return "s3://" + bucket_ + "/" + key; }
  void Put(const std::string& key, const std::string& bytes);
  // Returns the number of files.
  size_t PutFolder(const std::string& prefix, const std::string& folder);

  // Where it returns nothing, the request goes on to the server.
  void SetFault(Fault fault);
  Receiver& gateway() { return gateway_; }
  // Of objects, and not of listings.
  uint64_t bytes_served() const { return bytes_served_; }

  // These run the program with `environment` and nothing else.
  CliResult Run(const std::vector<std::string>& words) const;
  std::unique_ptr<OutsideProgram> Start(const std::vector<std::string>& words,
                                        const std::string& input = "") const;

  TempDir home;
  // At first the keys, and endpoints on loopback with the instance's metadata switched off.
  std::map<std::string, std::string> environment;

 private:
  std::vector<std::string> Command(const std::vector<std::string>& words) const;
  HttpResponse Relay(const HttpRequest& request);

  std::string bucket_;
  HttpClient uploader_;
  HttpClient relay_;
  std::mutex mutex_;
  Fault fault_;
  std::atomic<uint64_t> bytes_served_ = 0;
  Receiver gateway_;
};

// As S3 words it.
HttpResponse S3Error(int status, const std::string& code);

}  // namespace trainrules::testing
