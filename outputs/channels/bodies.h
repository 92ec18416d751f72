#pragma once

#include <string>
#include <string_view>

#include "outputs/channels/channel.h"

// What each service is sent, within the limits that it documents.
namespace trainrules {

std::string SlackBody(const Outgoing& message);
std::string PagerDutyBody(const Outgoing& message, std::string_view routing_key);
std::string AlertmanagerBody(const Outgoing& message, double resend_seconds);

// The whole message for people, below its title.
std::string DetailsOf(const Outgoing& message);
// The same for every notice of one alert of one job, and short.
std::string IncidentKey(const Notice& notice);
// At most `most_bytes`, cut between characters and ending in an ellipsis if it was longer.
std::string Shortened(std::string_view text, size_t most_bytes);
// `format` is strftime's, and the zone UTC.
std::string FormatUtc(double unix_seconds, const char* format);

}  // namespace trainrules
