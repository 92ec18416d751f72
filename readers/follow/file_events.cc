#include "readers/follow/file_events.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <filesystem>

namespace trainrules {
namespace {

constexpr uint32_t kNameEvents = IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO;

}  // namespace

FileEvents::FileEvents(bool enabled)
    : events_(enabled ? ::inotify_init1(IN_NONBLOCK | IN_CLOEXEC) : -1),
      interrupt_(::eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)) {}

FileEvents::~FileEvents() {
  if (events_ >= 0) ::close(events_);
  ::close(interrupt_);
}

void FileEvents::AddFolder(const std::string& folder) {
  // The user's other programs need their share of the kernel's limit.
  constexpr size_t kMostFolders = 4096;
  if (events_ < 0 || folders_.size() >= kMostFolders) return;
  const int number =
      ::inotify_add_watch(events_, folder.empty() ? "." : folder.c_str(), IN_MODIFY | kNameEvents);
  if (number >= 0) folders_[number] = folder;
}

std::vector<FileEvents::Hint> FileEvents::Wait(double seconds) {
  std::array<pollfd, 2> waited = {{{events_, POLLIN}, {interrupt_, POLLIN}}};
  ::poll(waited.data(), waited.size(),
         static_cast<int>(std::ceil(std::clamp(seconds, 0.0, 60.0) * 1e3)));
  eventfd_t ignored = 0;
  if (waited[1].revents != 0) ::eventfd_read(interrupt_, &ignored);
  if (waited[0].revents == 0) return {};

  std::vector<Hint> hints;
  std::array<char, 64 << 10> buffer;
  const ssize_t length = ::read(events_, buffer.data(), buffer.size());
  inotify_event event{};
  for (ssize_t at = 0; at < length; at += static_cast<ssize_t>(sizeof event + event.len)) {
    std::memcpy(&event, buffer.data() + at, sizeof event);
    const auto folder = folders_.find(event.wd);
    if (folder == folders_.end()) continue;
    if ((event.mask & IN_IGNORED) != 0) {
      folders_.erase(folder);
    } else if (event.len > 0) {
      const char* name = buffer.data() + at + sizeof event;
      hints.push_back(
          {std::filesystem::path(folder->second) / name, (event.mask & kNameEvents) != 0});
    }
  }
  return hints;
}

void FileEvents::Interrupt() const { ::eventfd_write(interrupt_, 1); }

}  // namespace trainrules
