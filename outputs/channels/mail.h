#pragma once

#include <string>

#include "outputs/channels/channel.h"

namespace trainrules {

// Headers and body, in short lines of ASCII.
std::string MailText(const OutputSpec& output, const Outgoing& message);

}  // namespace trainrules
