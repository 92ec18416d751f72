#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace trainrules {

using HeaderList = std::vector<std::pair<std::string, std::string>>;

// For AWS's Signature Version 4. The URL's query must be sorted and encoded as that asks.
struct AwsSigning {
  std::string key_id;  // Empty: the call is not signed.
  std::string secret;
  std::string region;
  std::string service;
};

struct HttpCall {
  std::string url;  // http:// or https://. Redirects are not followed.
  std::string method = "GET";
  HeaderList headers;
  std::string body;  // Sent with any method but GET and HEAD.
  double timeout_seconds = 30;
  double connect_timeout_seconds = 10;
  int stall_seconds = 0;  // Gives up after so long without a byte. 0: only the time-out counts.
  size_t most_body_bytes = size_t{64} << 20;
  std::string ca_file;            // Empty: the system's certificates.
  bool use_proxy = true;          // As $http_proxy and its like say.
  bool allow_compressed = false;  // The body is returned inflated.
  // Asked about ten times a second, on the thread that sends.
  std::function<bool()> cancelled;
  AwsSigning aws;
};

struct HttpReply {
  enum class Failure {
    kNone,
    kPassing,  // Trying again may help: no connection, a time-out, a reply cut short.
    kLasting,  // A bad URL, header or certificate, too long a reply, no libcurl.
    kCancelled,
  };

  Failure failure = Failure::kNone;
  // Why no whole reply came. It quotes neither the URL nor a header, which can hold secrets.
  std::string error;
  int status = 0;      // 0 after a failure.
  HeaderList headers;  // Names in lower case.
  std::string body;

  bool ok() const { return status >= 200 && status < 300; }
  // Empty if there is none. Takes the name in lower case.
  std::string_view Header(std::string_view name) const;
  // The error, or else "HTTP status 503".
  std::string Describe() const;
};

// Blocking requests, for one thread at a time. Connections stay open from one to the next.
// libcurl is loaded by the first call.
class HttpClient {
 public:
  HttpClient();
  ~HttpClient();

  HttpReply Send(const HttpCall& call);

 private:
  struct Handles;
  std::unique_ptr<Handles> handles_;
};

}  // namespace trainrules
