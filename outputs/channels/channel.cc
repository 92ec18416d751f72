#include "outputs/channels/channel.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "outputs/channels/bodies.h"
#include "outputs/channels/mail.h"
#include "outputs/channels/transfer.h"

namespace trainrules {
namespace {

// A full disk or a power cut can leave half a line, which must not spoil the next.
bool EndsInMidLine(const std::string& path, const Descriptor& file) {
  struct stat status {};
  if (::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  const Descriptor reader(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  char last = '\n';
  return ::pread(reader.get(), &last, 1, status.st_size - 1) == 1 && last != '\n';
}

// Opens the file each time, so that it can be rotated.
void AppendLine(const std::string& path, const std::string& line) {
  const Descriptor file = Descriptor::Open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK);
  file.Write(EndsInMidLine(path, file) ? "\n" + line : line);
  file.Sync();
}

std::string AlertmanagerUrl(const std::string& url) {
  constexpr std::string_view kRoute = "/api/v2/alerts";
  const size_t query = std::min(url.find('?'), url.size());
  std::string base = url.substr(0, query);
  while (base.ends_with('/')) base.pop_back();
  return base.ends_with(kRoute) ? url : base.append(kRoute).append(url, query);
}

Outcome SendOrThrow(const OutputSpec& output, const Outgoing& message, const Alarm& abort) {
  const Notice& notice = message.notice;
  const std::string& url = output.url.value;
  switch (output.kind) {
    case OutputSpec::Kind::kFile:
      AppendLine(output.path.value, NoticeAsJsonLine(notice));
      return {};
    case OutputSpec::Kind::kWebhook:
      return PostJson(output, url, NoticeAsJsonLine(notice), abort);
    case OutputSpec::Kind::kSlack:
      return PostJson(output, url, SlackBody(message), abort);
    case OutputSpec::Kind::kPagerDuty:
      return PostJson(output, url, PagerDutyBody(message, output.routing_key.value), abort);
    case OutputSpec::Kind::kAlertmanager:
      return PostJson(output, AlertmanagerUrl(url),
                      AlertmanagerBody(message, output.resend_seconds), abort);
    case OutputSpec::Kind::kEmail:
      return SendMail(output, MailText(output, message), abort);
  }
  throw std::logic_error("unknown kind of output");
}

}  // namespace

Outcome Send(const OutputSpec& output, const Outgoing& message, const Alarm& abort) {
  try {
    return SendOrThrow(output, message, abort);
  } catch (const std::runtime_error& error) {
    const std::string place = output.path.written.empty() ? "" : output.path.written + ": ";
    return {Outcome::Kind::kFailed, place + error.what()};
  }
}

}  // namespace trainrules
