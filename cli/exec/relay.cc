#include "cli/exec/relay.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <system_error>

#include "readers/console/captured_output.h"
#include "readers/follow/file_stamp.h"

namespace trainrules::exec {
namespace {

constexpr size_t kBlockBytes = 64 << 10;

// Takes whole lines, so that those of stdout and stderr do not mix.
class OutputLog {
 public:
  OutputLog(std::filesystem::path path, size_t channels, const Link& supervisor)
      : path_(std::move(path)), unfinished_(channels), supervisor_(supervisor) {}

  void Add(size_t channel, std::string_view bytes) {
    constexpr size_t kLongestLine = 1 << 20;
    std::string& line = unfinished_[channel];
    const size_t whole = bytes.find_last_of("\r\n") + 1;
    if (whole > 0) Write(std::exchange(line, {}).append(bytes.substr(0, whole)));
    line.append(bytes.substr(whole));
    if (line.size() > kLongestLine) Add(channel, "\n");
  }

  void Close() {
    for (size_t channel = 0; channel < unfinished_.size(); ++channel) {
      if (!unfinished_[channel].empty()) Add(channel, "\n");
    }
    is_closed_ = true;
  }

 private:
  void Write(const std::string& lines) {
    constexpr double kMarkSeconds = 0.05;
    if (is_closed_) return;
    try {
      std::string before;
      if (!file_) {
        file_ = Descriptor::Open(path_, O_WRONLY | O_CREAT | O_APPEND);
        if (::lseek(file_.get(), 0, SEEK_END) == 0) before = console::kCapturedHeader;
      }
      if (const double now = UnixSeconds(); std::abs(now - marked_at_) >= kMarkSeconds) {
        marked_at_ = now;
        before += fmt::format("{}{:.3f}\n", console::kTimeMark, now);
      }
      file_.Write(before + lines);
    } catch (const std::system_error& error) {
      is_closed_ = true;
      supervisor_.Send(Note::Kind::kLogFailed, path_.string() + ": " + error.what());
    }
  }

  std::filesystem::path path_;
  std::vector<std::string> unfinished_;
  const Link& supervisor_;
  Descriptor file_;
  double marked_at_ = 0;
  bool is_closed_ = false;
};

// Returns false if the reader has gone. After any other failure the bytes are dropped.
bool PassOn(int stream, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(stream, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN || errno == EINTR) {
      pollfd waited{stream, POLLOUT, 0};
      ::poll(&waited, 1, -1);
    } else {
      return errno != EPIPE;
    }
  }
  return true;
}

class Copier {
 public:
  Copier(std::vector<Channel>& channels, const std::filesystem::path& log, Link& supervisor)
      : channels_(channels), supervisor_(supervisor), log_(log, channels.size(), supervisor) {}

  void Run() {
    while (std::ranges::any_of(channels_, [](const Channel& one) { return !!one.our_end; })) {
      std::vector<pollfd> waited;
      waited.reserve(channels_.size() + 1);
      for (const Channel& channel : channels_) waited.push_back({channel.our_end.get(), POLLIN});
      waited.push_back({supervisor_.descriptor(), POLLIN});
      ::poll(waited.data(), waited.size(), -1);
      for (size_t i = 0; i < channels_.size(); ++i) {
        if (waited[i].revents != 0) CopyBlock(i);
      }
      if (waited.back().revents == 0) continue;
      if (supervisor_.Receive().value_or(Note()).kind == Note::Kind::kDrain) Drain();
    }
    log_.Close();
  }

 private:
  // Returns how many bytes there were.
  size_t CopyBlock(size_t number) {
    Channel& channel = channels_[number];
    const ssize_t count = ::read(channel.our_end.get(), block_.data(), block_.size());
    if (count <= 0) {
      if (count == 0 || (errno != EAGAIN && errno != EINTR)) channel.our_end = Descriptor();
      return 0;
    }
    const std::string_view bytes(block_.data(), count);
    log_.Add(number, bytes);
    // The job then gets SIGPIPE, as it would have with nothing in between.
    if (!PassOn(channel.streams.front(), bytes)) {
      channel.our_end = Descriptor();
      supervisor_.Send(Note::Kind::kReaderGone, std::to_string(number));
    }
    return bytes.size();
  }

  // The job has ended, but a process that it left behind may go on writing.
  void Drain() {
    constexpr size_t kLargestPipe = 1 << 20;
    for (size_t i = 0; i < channels_.size(); ++i) {
      for (size_t copied = 0, count = 1; count > 0 && copied < kLargestPipe; copied += count) {
        count = CopyBlock(i);
      }
    }
    log_.Close();
    supervisor_.Send(Note::Kind::kDrained);
  }

  std::vector<Channel>& channels_;
  Link& supervisor_;
  OutputLog log_;
  std::vector<char> block_ = std::vector<char>(kBlockBytes);
};

}  // namespace

void Relay(std::vector<Channel>& channels, const std::filesystem::path& log, Link& supervisor) {
  Copier(channels, log, supervisor).Run();
}

}  // namespace trainrules::exec
