#include "cli/exec/channel.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace trainrules::exec {
namespace {

bool OpenTerminal(Channel& channel) {
  termios settings{};
  if (::tcgetattr(channel.streams.front(), &settings) != 0) return false;
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  channel.our_end = Descriptor(::posix_openpt(kFlags));
  const int master = channel.our_end.get();
  std::array<char, 64> name{};
  if (master < 0 || ::grantpt(master) != 0 || ::unlockpt(master) != 0 ||
      ::ptsname_r(master, name.data(), name.size()) != 0) {
    return false;
  }
  channel.job_end = Descriptor(::open(name.data(), kFlags));
  settings.c_oflag &= ~OPOST;  // The real terminal translates line endings.
  return ::tcsetattr(channel.job_end.get(), TCSANOW, &settings) == 0;
}

Channel Open(std::vector<int> streams) {
  Channel channel{Descriptor(), Descriptor(), std::move(streams)};
  if (OpenTerminal(channel)) {
    channel.CopyWindowSize();
  } else {
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0) FailWithErrno("cannot create a pipe");
    channel.our_end = Descriptor(ends[0]);
    channel.job_end = Descriptor(ends[1]);
  }
  ::fcntl(channel.our_end.get(), F_SETFL, O_NONBLOCK);
  return channel;
}

}  // namespace

bool Channel::CopyWindowSize() const {
  winsize size{};
  return ::ioctl(streams.front(), TIOCGWINSZ, &size) == 0 &&
         ::ioctl(our_end.get(), TIOCSWINSZ, &size) == 0;
}

std::vector<Channel> OpenChannels() {
  struct stat out {};
  struct stat err {};
  std::vector<Channel> channels;
  if (::fstat(STDOUT_FILENO, &out) == 0 && ::fstat(STDERR_FILENO, &err) == 0 &&
      out.st_dev == err.st_dev && out.st_ino == err.st_ino) {
    channels.push_back(Open({STDOUT_FILENO, STDERR_FILENO}));
  } else {
    channels.push_back(Open({STDOUT_FILENO}));
    channels.push_back(Open({STDERR_FILENO}));
  }
  return channels;
}

}  // namespace trainrules::exec
