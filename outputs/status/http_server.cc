#include "outputs/status/http_server.h"

// Asio 1.74 uses std::exchange without including this.
#include <utility>
// clang-format off
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
// clang-format on
#include <fmt/core.h>

#include <array>
#include <charconv>
#include <list>

#include "model/text.h"
#include "outputs/thread.h"

namespace trainrules {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;

constexpr size_t kMostConnections = 64;
constexpr auto kTimeLimit = std::chrono::seconds(10);

tcp::endpoint ParseAddress(std::string_view address) {
  const size_t colon = address.rfind(':');
  const std::string_view digits = address.substr(colon + 1);
  std::string host(colon == std::string_view::npos ? "" : address.substr(0, colon));
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty() || host == "localhost") host = "127.0.0.1";

  uint16_t port = 0;
  const char* end = digits.data() + digits.size();
  const auto [stop, bad_port] = std::from_chars(digits.data(), end, port);
  ErrorCode bad_host;
  const asio::ip::address ip = asio::ip::make_address(host, bad_host);
  if (bad_host || bad_port != std::errc() || stop != end) {
    throw ListenError(fmt::format(
        "cannot listen on '{}': give a port such as 9464, or an IP address and a port such as "
        "0.0.0.0:9464",
        address));
  }
  return {ip, port};
}

std::string Text(boost::beast::string_view view) { return {view.data(), view.size()}; }

std::string Serialized(const HttpResponse& response, bool with_body) {
  std::string text = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Length: {}\r\nConnection: close\r\n", response.status,
      Text(http::obsolete_reason(http::int_to_status(response.status))), response.body.size());
  for (const auto& [name, value] : response.headers) text += fmt::format("{}: {}\r\n", name, value);
  return text + "\r\n" + (with_body ? response.body : "");
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, const HttpServer::Handler& handler)
      : socket_(std::move(socket)), timer_(socket_.get_executor(), kTimeLimit), handler_(handler) {}

  void Start() {
    timer_.async_wait([weak = weak_from_this()](ErrorCode /*error*/) {
      if (const auto self = weak.lock()) self->Close();
    });
    Read();
  }

  void Close() {
    ErrorCode ignored;
    std::ignore = socket_.close(ignored);
  }

 private:
  void Read() {
    socket_.async_read_some(asio::buffer(block_),
                            [self = shared_from_this()](ErrorCode error, size_t count) {
                              if (!error) self->Parse(count);
                            });
  }

  // The parser refuses more than 8 KiB of headers or 1 MiB of body.
  void Parse(size_t count) {
    unparsed_.append(block_.data(), count);
    ErrorCode error;
    while (!error && !parser_.is_done() && !unparsed_.empty()) {
      unparsed_.erase(0, parser_.put(asio::buffer(unparsed_), error));
    }
    if (error && error != http::error::need_more) {
      Write(Serialized({400, "bad request\n"}, true));
    } else if (parser_.is_done()) {
      Answer();
    } else {
      Read();
    }
  }

  void Answer() {
    const auto& parsed = parser_.get();
    HttpRequest request{Text(parsed.method_string()), Text(parsed.target()), {}, parsed.body()};
    for (const auto& field : parsed) {
      request.headers[Lowercase(Text(field.name_string()))] = Text(field.value());
    }
    Write(Serialized(handler_(request), request.method != "HEAD"));
  }

  void Write(std::string reply) {
    reply_ = std::move(reply);
    asio::async_write(socket_, asio::buffer(reply_),
                      [self = shared_from_this()](ErrorCode /*error*/, size_t /*count*/) {});
  }

  tcp::socket socket_;
  asio::steady_timer timer_;
  const HttpServer::Handler& handler_;
  std::array<char, 4096> block_{};
  std::string unparsed_;
  http::request_parser<http::string_body> parser_;
  std::string reply_;
};

}  // namespace

class HttpServer::Listener {
 public:
  Listener(const tcp::endpoint& endpoint, Handler handler)
      : handler_(std::move(handler)),
        acceptor_(context_, endpoint),
        endpoint_(acceptor_.local_endpoint()) {
    Accept();
    thread_ = StartThread([this] { context_.run(); });
  }

  ~Listener() {
    context_.stop();
    thread_.join();
  }

  const tcp::endpoint& endpoint() const { return endpoint_; }

 private:
  void Accept() {
    acceptor_.async_accept([this](ErrorCode error, tcp::socket socket) {
      if (error) {
        // Out of descriptors, most likely, and trying again at once would spin.
        pause_.expires_after(std::chrono::milliseconds(100));
        pause_.async_wait([this](ErrorCode /*error*/) { Accept(); });
        return;
      }
      Serve(std::move(socket));
      Accept();
    });
  }

  void Serve(tcp::socket socket) {
    std::erase_if(connections_, [](const auto& connection) { return connection.expired(); });
    // The oldest gives way, so that idle clients cannot shut out a liveness probe.
    if (connections_.size() >= kMostConnections) {
      connections_.front().lock()->Close();
      connections_.pop_front();
    }
    const auto connection = std::make_shared<Connection>(std::move(socket), handler_);
    connections_.push_back(connection);
    connection->Start();
  }

  Handler handler_;
  asio::io_context context_{1};
  tcp::acceptor acceptor_;
  tcp::endpoint endpoint_;
  asio::steady_timer pause_{context_};
  std::list<std::weak_ptr<Connection>> connections_;
  std::thread thread_;
};

HttpServer::HttpServer(std::string_view address, Handler handler) {
  try {
    listener_ = std::make_unique<Listener>(ParseAddress(address), std::move(handler));
  } catch (const boost::system::system_error& error) {
    throw ListenError(fmt::format("cannot listen on '{}': {}", address, error.code().message()));
  }
}

HttpServer::~HttpServer() = default;

std::string HttpServer::url() const {
  const tcp::endpoint& endpoint = listener_->endpoint();
  const std::string host = endpoint.address().to_string();
  return fmt::format("http://{}:{}", endpoint.address().is_v6() ? "[" + host + "]" : host,
                     endpoint.port());
}

}  // namespace trainrules
