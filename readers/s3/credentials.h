#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "model/unknown.h"
#include "net/http.h"
#include "readers/s3/settings.h"

namespace trainrules::s3 {

struct Credentials {
  std::string key_id;  // Empty if none were found.
  std::string secret;
  std::string token;
  std::string origin;             // For messages: "the environment".
  double expires_at = kInfinity;  // Unix seconds.

  // Without a key, the call stays unsigned, which a public bucket allows.
  void Sign(HttpCall& call, const std::string& service, const std::string& region) const;
};

// Looks in the places that AWS's own tools do, in their order. Throws RemoteError.
Credentials FindCredentials(const Settings& settings);

// Keeps credentials, and renews them before they expire. Safe to use from several threads.
class CredentialCache {
 public:
  // Throws RemoteError.
  Credentials Get(const Settings& settings);
  // The server refused these. Returns whether there are others by now.
  bool Replace(const Credentials& refused, const Settings& settings);

 private:
  void Renew(const Settings& settings);

  std::mutex mutex_;
  std::optional<Credentials> current_;
  double renew_at_ = 0;
  double renewed_at_ = 0;
};

}  // namespace trainrules::s3
