#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include "outputs/status/http_server.h"
#include "tests/support/json.h"

namespace trainrules::testing {

// An HTTP server on loopback that records what it is sent.
class Receiver {
 public:
  struct Request : HttpRequest {
    int status = 0;  // Of the reply.
    std::chrono::steady_clock::time_point time;
  };

  // Without a handler it answers 200.
  explicit Receiver(HttpServer::Handler handler = nullptr);

  std::string url() const { return server_.url(); }
  // Answers this share of the requests, chosen at random, with 503.
  void FailShare(double share, uint64_t seed = 1);

  std::vector<Request> requests() const;
  // The bodies that were answered with 2xx.
  std::vector<Json> Accepted() const;
  // Throws if there are not at least that many within 20 s.
  std::vector<Json> AwaitAccepted(size_t count) const;

 private:
  HttpResponse Answer(const HttpRequest& request);

  HttpServer::Handler handler_;
  mutable std::mutex mutex_;
  std::vector<Request> requests_;
  double failing_share_ = 0;
  std::mt19937_64 random_;
  HttpServer server_;
};

// A loopback port that takes connections and never answers.
class SilentPort {
 public:
  SilentPort();
  SilentPort(const SilentPort&) = delete;
  SilentPort& operator=(const SilentPort&) = delete;
  ~SilentPort();

  std::string address() const { return address_; }  // "127.0.0.1:PORT"

 private:
  int socket_;
  std::string address_;
};

struct Fetched {
  int status = 0;  // 0 if nothing listens.
  std::string head;
  std::string body;
};

// `url` is "http://127.0.0.1:PORT/PATH".
Fetched HttpGet(const std::string& url);
// Sends `request` as it is.
Fetched HttpExchange(const std::string& url, const std::string& request);

// Polls, and returns false if `holds` is still false after 20 s.
bool Eventually(const std::function<bool()>& holds);

}  // namespace trainrules::testing
