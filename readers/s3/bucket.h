#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "readers/remote/retry.h"
#include "readers/s3/credentials.h"
#include "readers/s3/xml.h"

namespace trainrules::s3 {

struct Object {
  std::string key;
  uint64_t size = 0;
  std::string etag;
  double modified = 0;  // Unix seconds.
};

// The requests to one bucket, signed and retried. Safe to use from several threads. Each throws
// RemoteError, with a cause that says what to put right.
class Bucket {
 public:
  static constexpr size_t kMostObjects = 1'000'000;

  // How a request counts that the server forbids.
  enum class Refusal : uint8_t {
    kIsFinal,
    kIsOutage,   // It was allowed before, so a watcher waits for that to come back.
    kIsAbsence,  // Nobody asked for this very thing.
  };
  struct Contents {
    std::vector<Object> objects;
    std::vector<std::string> folders;  // Prefixes, in a listing that is not deep.
    size_t pages = 0;
  };
  struct Part {
    std::optional<Object> object;  // As it is now; nothing if it has gone.
    std::string bytes;             // Fewer than were asked for, if it ends before.
  };

  Bucket(std::string name, CredentialCache& credentials)
      : name_(std::move(name)), credentials_(credentials) {}

  const std::string& name() const { return name_; }

  Contents List(const std::string& prefix, bool deep, Refusal refusal);
  std::optional<Object> Find(const std::string& key, Refusal refusal);
  // Throws ReadError if this object alone is forbidden, or is archived.
  Part Read(const std::string& key, uint64_t offset, uint64_t length);

 private:
  struct Answer {
    HttpReply reply;
    Xml error;
    std::string code;   // S3's name for the error.
    std::string cause;  // Of any status but 2xx.

    bool is_forbidden() const;
    bool is_missing() const { return reply.status == 404 && code != "NoSuchBucket"; }
    [[noreturn]] void Fail() const;
  };

  void Retrying(Refusal refusal, const std::function<void()>& attempt);
  Settings CurrentSettings();
  Answer Get(const std::string& key, const std::string& query, const std::string& range);
  Answer GetRange(const std::string& key, uint64_t offset, uint64_t length);
  std::string UrlOf(const Settings& settings) const;

  std::string name_;
  CredentialCache& credentials_;
  std::mutex mutex_;
  std::optional<Settings> settings_;
  // Once one request has given up, those right after it need not each take as long.
  std::string given_up_;
  double given_up_until_ = 0;
};

}  // namespace trainrules::s3
