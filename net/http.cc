#include "net/http.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <stdexcept>
#include <system_error>
#include <thread>

#include "model/text.h"
#include "net/libcurl.h"

namespace trainrules {
namespace {

using Failure = HttpReply::Failure;

HttpReply Failed(Failure failure, std::string error) {
  return {.failure = failure, .error = std::move(error)};
}

bool WouldSplitALine(std::string_view text) {
  return text.find_first_of(std::string_view("\r\n\0", 3)) != std::string_view::npos;
}

bool IsLasting(CURLcode code) {
  return code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL ||
         code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
}

long Milliseconds(double seconds) { return std::lround(std::ceil(seconds * 1000)); }

// Ends the requests of threads that outlive main(), before the TLS library takes itself apart.
class Sending {
 public:
  // libcurl must have been loaded: handlers run in the reverse order of their registration.
  Sending() {
    [[maybe_unused]] static const int kRegistered = std::atexit([] {
      is_exiting = true;
      for (int tries = 0; under_way > 0 && tries < 1000; ++tries) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
    });
    ++under_way;
  }
  Sending(const Sending&) = delete;
  Sending& operator=(const Sending&) = delete;
  ~Sending() { --under_way; }

  static bool IsExiting() { return is_exiting; }

 private:
  static inline std::atomic<bool> is_exiting = false;
  static inline std::atomic<int> under_way = 0;
};

// What libcurl's callbacks fill in.
struct Download {
  size_t most_body_bytes = 0;
  bool too_long = false;
  HttpReply reply;

  static size_t TakeBody(const char* bytes, size_t /*one*/, size_t count, void* self) {
    auto& download = *static_cast<Download*>(self);
    download.too_long = count > download.most_body_bytes - download.reply.body.size();
    if (download.too_long) return 0;
    download.reply.body.append(bytes, count);
    return count;
  }

  static size_t TakeHeader(const char* bytes, size_t /*one*/, size_t count, void* self) {
    constexpr size_t kMostHeaders = 1000;
    auto& download = *static_cast<Download*>(self);
    HeaderList& headers = download.reply.headers;
    const std::string_view line(bytes, count);
    // A proxy's reply and "100 Continue" come before the real one.
    if (line.starts_with("HTTP/")) headers.clear();
    const size_t colon = line.find(':');
    if (colon == std::string_view::npos || headers.size() == kMostHeaders) return count;
    const auto& [name, value] =
        headers.emplace_back(Lowercase(line.substr(0, colon)), Trim(line.substr(colon + 1)));
    if (size_t length = 0; name == "content-length") {
      std::from_chars(value.data(), value.data() + value.size(), length);
      if (length <= download.most_body_bytes) download.reply.body.reserve(length);
    }
    return count;
  }
};

}  // namespace

std::string_view HttpReply::Header(std::string_view name) const {
  const auto found = std::ranges::find(headers, name, &HeaderList::value_type::first);
  return found == headers.end() ? std::string_view() : found->second;
}

std::string HttpReply::Describe() const {
  return failure == Failure::kNone ? "HTTP status " + std::to_string(status) : error;
}

struct HttpClient::Handles {
  template <typename Value>
  void Set(CURLoption option, Value value) const {
    curl.easy_setopt(easy.get(), option, value);
  }

  long Get(CURLINFO what) const {
    long value = 0;
    curl.easy_getinfo(easy.get(), what, &value);
    return value;
  }

  void AddHeader(const std::string& line) {
    curl_slist* longer = curl.slist_append(headers.get(), line.c_str());
    if (longer == nullptr) throw std::bad_alloc();
    if (headers == nullptr) headers.reset(longer);
  }

  void Prepare(const HttpCall& call, Download& download) {
    curl.easy_reset(easy.get());
    headers.reset();
    // libcurl 7 would sign this header, which is never sent.
    if (call.aws.key_id.empty()) AddHeader("Expect:");
    for (const auto& [name, value] : call.headers) {
      AddHeader(std::string(name).append(": ").append(value));
    }
    Set(CURLOPT_HTTPHEADER, headers.get());
    Set(CURLOPT_URL, call.url.c_str());
    Set(CURLOPT_PATH_AS_IS, 1L);
    Set(CURLOPT_USERAGENT, "trainrules");
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_TIMEOUT_MS, Milliseconds(call.timeout_seconds));
    Set(CURLOPT_CONNECTTIMEOUT_MS, Milliseconds(call.connect_timeout_seconds));
    Set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    Set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(call.stall_seconds));
    Set(CURLOPT_BUFFERSIZE, 256L << 10);
    if (!call.ca_file.empty()) Set(CURLOPT_CAINFO, call.ca_file.c_str());
    if (!call.use_proxy) Set(CURLOPT_PROXY, "");
    if (call.allow_compressed) Set(CURLOPT_ACCEPT_ENCODING, "");
    if (const AwsSigning& aws = call.aws; !aws.key_id.empty()) {
      Set(CURLOPT_AWS_SIGV4, ("aws:amz:" + aws.region + ":" + aws.service).c_str());
      Set(CURLOPT_USERNAME, aws.key_id.c_str());
      Set(CURLOPT_PASSWORD, aws.secret.c_str());
    }
    if (call.method == "HEAD") {
      Set(CURLOPT_NOBODY, 1L);
    } else if (call.method != "GET") {
      Set(CURLOPT_POSTFIELDS, call.body.data());
      Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call.body.size()));
      Set(CURLOPT_CUSTOMREQUEST, call.method.c_str());
    }
    Set(CURLOPT_WRITEFUNCTION, &Download::TakeBody);
    Set(CURLOPT_WRITEDATA, &download);
    Set(CURLOPT_HEADERFUNCTION, &Download::TakeHeader);
    Set(CURLOPT_HEADERDATA, &download);
#if LIBCURL_VERSION_NUM >= 0x075700
    Set(CURLOPT_QUICK_EXIT, 1L);  // Or a stuck name look-up outlasts the time-out.
#endif
  }

  CURLcode Perform(const std::function<bool()>& cancelled) const {
    if (curl.multi_add_handle(multi.get(), easy.get()) != CURLM_OK) return CURLE_FAILED_INIT;
    CURLcode result = CURLE_ABORTED_BY_CALLBACK;
    for (int count = 0; !Sending::IsExiting() && (!cancelled || !cancelled());) {
      if (curl.multi_perform(multi.get(), &count) != CURLM_OK) {
        result = CURLE_FAILED_INIT;
        break;
      }
      if (const CURLMsg* done = curl.multi_info_read(multi.get(), &count)) {
        result = done->data.result;
        break;
      }
      curl.multi_poll(multi.get(), nullptr, 0, 100, nullptr);
    }
    curl.multi_remove_handle(multi.get(), easy.get());
    return result;
  }

  const Libcurl& curl = Libcurl::Get();
  std::unique_ptr<curl_slist, decltype(curl.slist_free_all)> headers{nullptr, curl.slist_free_all};
  std::unique_ptr<CURLM, decltype(curl.multi_cleanup)> multi{curl.multi_init(), curl.multi_cleanup};
  std::unique_ptr<CURL, decltype(curl.easy_cleanup)> easy{curl.easy_init(), curl.easy_cleanup};
};

HttpClient::HttpClient() = default;
HttpClient::~HttpClient() = default;

HttpReply HttpClient::Send(const HttpCall& call) {
  const std::string scheme = Lowercase(call.url.substr(0, call.url.find("://") + 3));
  if (scheme != "http://" && scheme != "https://") {
    return Failed(Failure::kLasting, "the address must start with http:// or https://");
  }
  for (const auto& [name, value] : call.headers) {
    if (WouldSplitALine(name) || WouldSplitALine(value)) {
      return Failed(Failure::kLasting, "a header of the request holds a line break");
    }
  }
  try {
    if (handles_ == nullptr) handles_ = std::make_unique<Handles>();
  } catch (const std::runtime_error& error) {
    return Failed(Failure::kLasting, error.what());
  }
  if (handles_->multi == nullptr || handles_->easy == nullptr) throw std::bad_alloc();
  // Earlier versions leave headers out of the signature.
  if (!call.aws.key_id.empty() &&
      handles_->curl.version_info(CURLVERSION_NOW)->version_num < CURL_VERSION_BITS(7, 86, 0)) {
    return Failed(Failure::kLasting, "signing for AWS needs libcurl 7.86 or later");
  }

  const Sending sending;
  if (Sending::IsExiting()) return Failed(Failure::kCancelled, "cancelled");
  Download download{.most_body_bytes = call.most_body_bytes};
  handles_->Prepare(call, download);
  const CURLcode code = handles_->Perform(call.cancelled);
  if (code == CURLE_OK) {
    download.reply.status = static_cast<int>(handles_->Get(CURLINFO_RESPONSE_CODE));
    return std::move(download.reply);
  }
  if (code == CURLE_ABORTED_BY_CALLBACK) return Failed(Failure::kCancelled, "cancelled");
  if (download.too_long) {
    return Failed(Failure::kLasting,
                  "the reply is longer than " + std::to_string(call.most_body_bytes) + " bytes");
  }
  std::string error = handles_->curl.easy_strerror(code);
  if (const auto cause = static_cast<int>(handles_->Get(CURLINFO_OS_ERRNO));
      cause != 0 && code == CURLE_COULDNT_CONNECT) {
    error += " (" + std::generic_category().message(cause) + ")";
  }
  return Failed(IsLasting(code) ? Failure::kLasting : Failure::kPassing, std::move(error));
}

}  // namespace trainrules
