#pragma once

#include <string>
#include <string_view>

#include "outputs/channels/channel.h"

// Requests through libcurl. Each throws std::runtime_error if that cannot be loaded.
namespace trainrules {

Outcome PostJson(const OutputSpec& output, const std::string& url, std::string_view body,
                 const Alarm& abort);
Outcome SendMail(const OutputSpec& output, std::string_view mail, const Alarm& abort);

}  // namespace trainrules
