#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "outputs/descriptor.h"

namespace trainrules::exec {

// What the supervisor and its two helper processes tell each other.
struct Note {
  enum class Kind : char {
    kClosed,  // The other end has gone.
    // To the relay.
    kDrain,
    // From the relay.
    kDrained,
    kReaderGone,  // The text is the number of the channel.
    kLogFailed,   // The text is the cause.
    // To the watcher. The text is the job's wait status.
    kJobEnded,
    kJobStopped,  // It was asked to end, so it did not crash.
    // From the watcher. The text of the first two is the rule.
    kStop,
    kStopForSilence,
    kReady,
    kStoppedByAction,
  };

  Kind kind = Kind::kClosed;
  std::string text;
};

// One end of a connection between two processes. It never blocks.
class Link {
 public:
  Link() = default;
  // Throws std::system_error.
  static std::pair<Link, Link> Pair();

  // -1 once it is closed, which poll passes over.
  int descriptor() const { return socket_.get(); }
  void Send(Note::Kind kind, std::string_view text = "") const;
  // Nothing if none waits. It gives kClosed once.
  std::optional<Note> Receive();

 private:
  explicit Link(int socket) : socket_(socket) {}

  Descriptor socket_;
};

}  // namespace trainrules::exec
