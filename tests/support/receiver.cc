#include "tests/support/receiver.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <thread>

#include "outputs/descriptor.h"

namespace trainrules::testing {
namespace {

constexpr std::string_view kLoopbackUrl = "http://127.0.0.1:";

// A proxy from the environment would not find the tests' servers.
[[maybe_unused]] const int kNoProxy = ::setenv("no_proxy", "127.0.0.1,localhost", 1);

sockaddr_in Loopback(int port) {
  return {AF_INET, htons(static_cast<uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
}

}  // namespace

Receiver::Receiver(HttpServer::Handler handler)
    : handler_(std::move(handler)),
      server_("127.0.0.1:0", [this](const HttpRequest& request) { return Answer(request); }) {}

void Receiver::FailShare(double share, uint64_t seed) {
  const std::lock_guard lock(mutex_);
  failing_share_ = share;
  random_.seed(seed);
}

HttpResponse Receiver::Answer(const HttpRequest& request) {
  const std::lock_guard lock(mutex_);
  const auto time = std::chrono::steady_clock::now();
  HttpResponse response{503};
  if (!std::bernoulli_distribution(failing_share_)(random_)) {
    response = handler_ ? handler_(request) : HttpResponse();
  }
  requests_.push_back({request, response.status, time});
  return response;
}

std::vector<Receiver::Request> Receiver::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

std::vector<Json> Receiver::Accepted() const {
  std::vector<Json> bodies;
  for (const Request& request : requests()) {
    if (request.status / 100 == 2) bodies.push_back(Json::Parse(request.body));
  }
  return bodies;
}

std::vector<Json> Receiver::AwaitAccepted(size_t count) const {
  if (Eventually([&] { return Accepted().size() >= count; })) return Accepted();
  throw std::runtime_error("the receiver accepted " + std::to_string(Accepted().size()) + " of " +
                           std::to_string(count) + " requests");
}

SilentPort::SilentPort() : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address = Loopback(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket_, generic, size) != 0 || ::listen(socket_, 128) != 0 ||
      ::getsockname(socket_, generic, &size) != 0) {
    FailWithErrno("cannot listen");
  }
  address_ = "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
}

SilentPort::~SilentPort() { ::close(socket_); }

Fetched HttpGet(const std::string& url) {
  const size_t path = url.find('/', kLoopbackUrl.size());
  return HttpExchange(url, "GET " + url.substr(path) + " HTTP/1.0\r\n\r\n");
}

Fetched HttpExchange(const std::string& url, const std::string& request) {
  if (!url.starts_with(kLoopbackUrl)) throw std::invalid_argument(url + " is not on loopback");
  const sockaddr_in address = Loopback(std::stoi(url.substr(kLoopbackUrl.size())));
  const Descriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return {};
  }
  ::send(socket.get(), request.data(), request.size(), MSG_NOSIGNAL);
  std::string reply;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = ::read(socket.get(), block.data(), block.size())) > 0;) {
    reply.append(block.data(), count);
  }
  const size_t end = reply.find("\r\n\r\n");
  if (end == std::string::npos) return {};
  return {std::stoi(reply.substr(reply.find(' '))), reply.substr(0, end), reply.substr(end + 4)};
}

bool Eventually(const std::function<bool()>& holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return true;
}

}  // namespace trainrules::testing
