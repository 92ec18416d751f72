#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace trainrules {

struct HttpRequest {
  std::string method;
  std::string target;
  std::map<std::string, std::string> headers;  // Names are in lower case.
  std::string body;
};

struct HttpResponse {
  int status = 200;
  std::string body;
  std::map<std::string, std::string> headers;
};

class ListenError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Answers one request on each connection, on a thread of its own that blocks all signals.
class HttpServer {
 public:
  using Handler = std::function<HttpResponse(const HttpRequest&)>;

  // `address` is PORT or :PORT for loopback, or IP:PORT, [IPv6]:PORT or localhost:PORT. Port 0
  // takes a free one. Throws ListenError.
  HttpServer(std::string_view address, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  std::string url() const;

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace trainrules
