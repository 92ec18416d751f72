#include "outputs/channels/transfer.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <system_error>

#include "model/text.h"
#include "net/libcurl.h"

namespace trainrules {
namespace {

using Result = Outcome::Kind;

// One request. Errors are told by their codes alone, since libcurl's own words and the receiver's
// can quote the URL or a header.
class Transfer {
 public:
  Transfer(const OutputSpec& output, const std::string& url, const Alarm& abort)
      : abort_(abort), deadline_(After(output.timeout_seconds)) {
    if (multi_ == nullptr || easy_ == nullptr) throw std::runtime_error("cannot start a request");
    Set(CURLOPT_URL, url.c_str());
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_TIMEOUT_MS, std::lround(std::ceil(output.timeout_seconds * 1000)));
    if (!output.ca_file.value.empty()) Set(CURLOPT_CAINFO, output.ca_file.value.c_str());
    Set(CURLOPT_WRITEFUNCTION, &KeepReply);
    Set(CURLOPT_WRITEDATA, this);
    // In parts of SMTP libcurl waits by itself, past its own time-out, and asks this every second.
    Set(CURLOPT_NOPROGRESS, 0L);
    Set(CURLOPT_XFERINFOFUNCTION, &IsAborted);
    Set(CURLOPT_XFERINFODATA, this);
    Set(CURLOPT_SOCKOPTFUNCTION, &KeepSocket);
    Set(CURLOPT_SOCKOPTDATA, this);
#if LIBCURL_VERSION_NUM >= 0x075700
    Set(CURLOPT_QUICK_EXIT, 1L);  // Or a stuck name look-up outlasts the time-out.
#endif
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    StopListening();
    curl_.multi_remove_handle(multi_.get(), easy_.get());
  }

  template <typename Value>
  void Set(CURLoption option, Value value) {
    curl_.easy_setopt(easy_.get(), option, value);
  }

  // For at most one option.
  void SetList(CURLoption option, const std::vector<std::string>& items) {
    for (const std::string& item : items) {
      curl_slist* longer = curl_.slist_append(list_.get(), item.c_str());
      if (longer == nullptr) throw std::bad_alloc();
      if (list_ == nullptr) list_.reset(longer);
    }
    Set(option, list_.get());
  }

  template <typename Value>
  Value Get(CURLINFO what) const {
    Value value = 0;
    curl_.easy_getinfo(easy_.get(), what, &value);
    return value;
  }

  CURLcode Perform() {
    if (curl_.multi_add_handle(multi_.get(), easy_.get()) != CURLM_OK) return CURLE_FAILED_INIT;
    for (int count = 0; !abort_.stopped();) {
      if (curl_.multi_perform(multi_.get(), &count) != CURLM_OK) return CURLE_FAILED_INIT;
      if (const CURLMsg* done = curl_.multi_info_read(multi_.get(), &count)) {
        return done->data.result;
      }
      curl_waitfd abort{abort_.descriptor(), CURL_WAIT_POLLIN, 0};
      curl_.multi_wait(multi_.get(), &abort, 1, 1000, nullptr);
    }
    return CURLE_ABORTED_BY_CALLBACK;
  }

  Outcome Failure(CURLcode code) const {
    if (code == CURLE_ABORTED_BY_CALLBACK) code = CURLE_OPERATION_TIMEDOUT;
    std::string error = curl_.easy_strerror(code);
    if (const auto cause = static_cast<int>(Get<long>(CURLINFO_OS_ERRNO)); cause != 0) {
      error += " (" + std::generic_category().message(cause) + ")";
    }
    const bool needs_mending = code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL ||
                               code == CURLE_PEER_FAILED_VERIFICATION ||
                               code == CURLE_SSL_CACERT_BADFILE || code == CURLE_USE_SSL_FAILED;
    return {needs_mending ? Result::kRejected : Result::kFailed, error};
  }

  // The start of the reply's body.
  const std::string& reply() const { return reply_; }

 private:
  static size_t KeepReply(const char* bytes, size_t /*one*/, size_t count, void* self) {
    constexpr size_t kLongest = 64;
    std::string& reply = static_cast<Transfer*>(self)->reply_;
    reply.append(bytes, std::min(count, kLongest - reply.size()));
    return count;
  }

  static int IsAborted(void* self, curl_off_t /*to_download*/, curl_off_t /*downloaded*/,
                       curl_off_t /*to_upload*/, curl_off_t /*uploaded*/) {
    const auto& transfer = *static_cast<Transfer*>(self);
    if (!transfer.abort_.stopped() && Now() < transfer.deadline_) return 0;
    transfer.StopListening();
    return 1;
  }

  static int KeepSocket(void* self, curl_socket_t socket, curlsocktype /*purpose*/) {
    static_cast<Transfer*>(self)->sockets_.emplace_back(::fcntl(socket, F_DUPFD_CLOEXEC, 0));
    return CURL_SOCKOPT_OK;
  }

  // Or libcurl waits two minutes for a stuck mail server to answer its QUIT.
  void StopListening() const {
    for (const Descriptor& socket : sockets_) ::shutdown(socket.get(), SHUT_RD);
  }

  const Libcurl& curl_ = Libcurl::Get();
  const Alarm& abort_;
  SteadyTime deadline_;
  std::string reply_;
  std::vector<Descriptor> sockets_;  // Copies, since libcurl closes its own at any time.
  std::unique_ptr<curl_slist, decltype(curl_.slist_free_all)> list_{nullptr, curl_.slist_free_all};
  std::unique_ptr<CURLM, decltype(curl_.multi_cleanup)> multi_{curl_.multi_init(),
                                                               curl_.multi_cleanup};
  std::unique_ptr<CURL, decltype(curl_.easy_cleanup)> easy_{curl_.easy_init(), curl_.easy_cleanup};
};

Result ResultOfHttpStatus(long status) {
  if (status == 400 || status == 413 || status == 422) return Result::kRefused;
  const bool passes = status >= 500 || status == 408 || status == 425 || status == 429;
  return passes ? Result::kFailed : Result::kRejected;
}

// Such as "channel_is_archived".
bool IsSlackErrorCode(std::string_view reply) {
  return reply.find('_') != std::string_view::npos &&
         std::ranges::all_of(reply, [](char c) { return IsLower(c) || c == '_'; });
}

size_t ReadMail(char* into, size_t /*one*/, size_t most, void* rest) {
  std::string_view& mail = *static_cast<std::string_view*>(rest);
  const size_t count = mail.copy(into, most);
  mail.remove_prefix(count);
  return count;
}

}  // namespace

Outcome PostJson(const OutputSpec& output, const std::string& url, std::string_view body,
                 const Alarm& abort) {
  Transfer transfer(output, url, abort);
  std::vector<std::string> headers = {"Expect:"};
  bool has_content_type = false;
  for (const auto& [name, setting] : output.headers) {
    headers.push_back(name + ": " + setting.value);
    has_content_type |= Lowercase(name) == "content-type";
  }
  if (!has_content_type) headers.emplace_back("Content-Type: application/json");
  transfer.SetList(CURLOPT_HTTPHEADER, headers);
  transfer.Set(CURLOPT_USERAGENT, "trainrules");
  transfer.Set(CURLOPT_POSTFIELDS, body.data());
  transfer.Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));

  const CURLcode code = transfer.Perform();
  const auto status = transfer.Get<long>(CURLINFO_RESPONSE_CODE);
  if (status >= 200 && status < 300) return {};
  if (code != CURLE_OK) return transfer.Failure(code);
  std::string error = fmt::format("HTTP status {}", status);
  if (status >= 300 && status < 400) error += " (redirects are not followed)";
  if (output.kind == OutputSpec::Kind::kSlack && IsSlackErrorCode(transfer.reply())) {
    error += " (" + transfer.reply() + ")";
  }
  return {ResultOfHttpStatus(status), error,
          static_cast<double>(transfer.Get<curl_off_t>(CURLINFO_RETRY_AFTER))};
}

Outcome SendMail(const OutputSpec& output, std::string_view mail, const Alarm& abort) {
  Transfer transfer(output, output.url.value, abort);
  std::vector<std::string> recipients;
  recipients.reserve(output.to.size());
  for (const Setting& address : output.to) recipients.push_back("<" + address.value + ">");
  transfer.SetList(CURLOPT_MAIL_RCPT, recipients);
  transfer.Set(CURLOPT_MAIL_FROM, ("<" + output.from.value + ">").c_str());
  // One closed mailbox must not keep the alert from the others.
  transfer.Set(CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
  if (output.tls != OutputSpec::Tls::kOff) {
    const bool required = output.tls == OutputSpec::Tls::kRequired;
    transfer.Set(CURLOPT_USE_SSL, static_cast<long>(required ? CURLUSESSL_ALL : CURLUSESSL_TRY));
  }
  if (!output.username.value.empty()) {
    transfer.Set(CURLOPT_USERNAME, output.username.value.c_str());
    transfer.Set(CURLOPT_PASSWORD, output.password.value.c_str());
  }
  transfer.Set(CURLOPT_UPLOAD, 1L);
  transfer.Set(CURLOPT_READFUNCTION, &ReadMail);
  transfer.Set(CURLOPT_READDATA, &mail);

  const CURLcode code = transfer.Perform();
  if (code == CURLE_OK) return {};
  const auto status = transfer.Get<long>(CURLINFO_RESPONSE_CODE);
  if (status < 400 || code == CURLE_USE_SSL_FAILED) return transfer.Failure(code);
  return {
      status >= 500 ? Result::kRejected : Result::kFailed,
      fmt::format("SMTP status {}{}", status, code == CURLE_LOGIN_DENIED ? " (login denied)" : "")};
}

}  // namespace trainrules
