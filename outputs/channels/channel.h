#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "outputs/delivery/notice.h"
#include "outputs/delivery/spec.h"
#include "outputs/thread.h"

namespace trainrules {

struct Outgoing {
  const Notice& notice;
  std::vector<std::string> consequences;  // The headings of the alerts that follow from it.
};

// How one attempt to send ended.
struct Outcome {
  enum class Kind : uint8_t {
    kSent,
    kFailed,    // It may work next time.
    kRejected,  // No message will go until someone mends the address or the credentials.
    kRefused,   // This message will never go.
  };

  Kind kind = Kind::kSent;
  std::string error;       // It holds no secret.
  double retry_after = 0;  // Seconds that the receiver asked for.
};

// One attempt, which ends at the output's time-out or soon after `abort` is stopped. The spec must
// be resolved.
Outcome Send(const OutputSpec& output, const Outgoing& message, const Alarm& abort);

}  // namespace trainrules
