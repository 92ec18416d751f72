#include "cli/exec/link.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace trainrules::exec {

std::pair<Link, Link> Link::Pair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends.data()) != 0) {
    FailWithErrno("cannot create a socket pair");
  }
  return {Link(ends[0]), Link(ends[1])};
}

void Link::Send(Note::Kind kind, std::string_view text) const {
  const std::string bytes = static_cast<char>(kind) + std::string(text);
  ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

std::optional<Note> Link::Receive() {
  if (!socket_) return std::nullopt;
  std::array<char, 1024> bytes{};
  ssize_t count = ::recv(socket_.get(), bytes.data(), bytes.size(), 0);
  // The other end left a note unread. What it had sent is still to come.
  if (count < 0 && errno == ECONNRESET)
    count = ::recv(socket_.get(), bytes.data(), bytes.size(), 0);
  if (count > 0) return Note{static_cast<Note::Kind>(bytes[0]), {&bytes[1], &bytes[0] + count}};
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return std::nullopt;
  socket_ = Descriptor();
  return Note{};
}

}  // namespace trainrules::exec
