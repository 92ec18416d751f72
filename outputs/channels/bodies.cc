#include "outputs/channels/bodies.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ctime>

#include "outputs/json_writer.h"

namespace trainrules {
namespace {

constexpr auto kOneLine = JsonWriter::Layout::kOneLine;
constexpr std::string_view kEllipsis = "…";
constexpr size_t kLongestLabel = 255;
constexpr size_t kLongestSummary = 1024;
constexpr size_t kLongestDetails = 16 << 10;

std::string Rfc3339(double seconds) {
  const auto milliseconds = static_cast<int>(std::fmod(seconds, 1) * 1000);
  return fmt::format("{}.{:03}Z", FormatUtc(seconds, "%Y-%m-%dT%H:%M:%S"), milliseconds);
}

std::string SummaryOf(const Notice& notice) {
  return Shortened(TitleOf(notice) + ": " + notice.message, kLongestSummary);
}

// Escaping these three also disarms <!channel> and links.
std::string EscapedForSlack(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '&') {
      escaped += "&amp;";
    } else if (c == '<') {
      escaped += "&lt;";
    } else if (c == '>') {
      escaped += "&gt;";
    } else {
      escaped += c;
    }
  }
  return escaped;
}

}  // namespace

std::string Shortened(std::string_view text, size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string(text);
  size_t end = most_bytes - kEllipsis.size();
  while (end > 0 && (static_cast<uint8_t>(text[end]) & 0xC0) == 0x80) --end;
  return std::string(text.substr(0, end)).append(kEllipsis);
}

std::string FormatUtc(double unix_seconds, const char* format) {
  const auto whole = static_cast<std::time_t>(unix_seconds);
  std::tm parts{};
  gmtime_r(&whole, &parts);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

std::string DetailsOf(const Outgoing& message) {
  constexpr size_t kMostConsequences = 8;
  std::string details = message.notice.text;
  const size_t count = message.consequences.size();
  for (size_t i = 0; i < std::min(count, kMostConsequences); ++i) {
    details += fmt::format("  {:<10}{}\n", i == 0 ? "led to" : "", message.consequences[i]);
  }
  if (count > kMostConsequences) {
    details += fmt::format("{:<12}and {} more\n", "", count - kMostConsequences);
  }
  return Shortened(details, kLongestDetails);
}

std::string IncidentKey(const Notice& notice) {
  // Ids are the same for like faults of two jobs, and AlertId is a hash that never changes.
  return "trainrules-" + AlertId(notice.job, "", 0, 0) + "-" + notice.id;
}

std::string SlackBody(const Outgoing& message) {
  constexpr size_t kLongestText = 4000;
  std::string text =
      Shortened(EscapedForSlack(TitleOf(message.notice) + "\n" + DetailsOf(message)), kLongestText);
  // The cut may have left half an escape.
  if (const size_t last = text.rfind('&');
      last != std::string::npos && text.find(';', last) == std::string::npos) {
    text.replace(last, std::string::npos, kEllipsis);
  }
  JsonWriter json(kOneLine);
  json.Object([&] {
    json.Key("text").String(text);
    json.Key("mrkdwn").Boolean(false);  // Or the _ and * in names would set text in italics.
    json.Key("unfurl_links").Boolean(false);
    json.Key("unfurl_media").Boolean(false);
  });
  return json.Take();
}

std::string PagerDutyBody(const Outgoing& message, std::string_view routing_key) {
  const Notice& notice = message.notice;
  JsonWriter json(kOneLine);
  json.Object([&] {
    json.Key("routing_key").String(routing_key);
    json.Key("event_action").String(notice.is_firing() ? "trigger" : "resolve");
    json.Key("dedup_key").String(IncidentKey(notice));
    if (!notice.is_firing()) return;
    json.Key("payload").Object([&] {
      json.Key("summary").String(SummaryOf(notice));
      json.Key("source").String(notice.job.empty() ? "trainrules"
                                                   : Shortened(notice.job, kLongestLabel));
      json.Key("severity").String(NameOf(notice.severity));
      json.Key("timestamp").String(Rfc3339(notice.raised_at));
      json.Key("component").String(Shortened(notice.run, kLongestLabel));
      json.Key("class").String(Shortened(notice.rule, kLongestLabel));
      json.Key("custom_details").Object([&] {
        json.Key("id").String(notice.id);
        json.Key("details").String(DetailsOf(message));
      });
    });
  });
  return json.Take();
}

std::string AlertmanagerBody(const Outgoing& message, double resend_seconds) {
  const Notice& notice = message.notice;
  // By the clock and not by the data, or an alert from an old log would arrive already resolved.
  const double now = std::max(WallClock(), notice.raised_at);
  const double end = notice.is_firing() ? now + 4 * resend_seconds : now;
  JsonWriter json(kOneLine);
  json.Array(std::array{0}, [&](int /*only*/) {
    json.Object([&] {
      // The labels are its identity, so nothing in them may change.
      json.Key("labels").Object([&] {
        json.Key("alertname").String(notice.rule);
        json.Key("severity").String(NameOf(notice.severity));
        json.Key("job").String(notice.job);
        json.Key("run").String(notice.run);
        json.Key("alert_id").String(notice.id);
      });
      json.Key("annotations").Object([&] {
        json.Key("summary").String(SummaryOf(notice));
        json.Key("description").String(DetailsOf(message));
        if (!notice.caused_by.empty()) json.Key("caused_by").String(notice.caused_by);
      });
      json.Key("startsAt").String(Rfc3339(notice.raised_at));
      json.Key("endsAt").String(Rfc3339(end));
    });
  });
  return json.Take();
}

}  // namespace trainrules
