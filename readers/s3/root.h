#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "readers/s3/listing.h"

namespace trainrules::s3 {

// A prefix or an object that the user named, and all that was last listed there. Safe to use from
// several threads.
class Root {
 public:
  Root(std::filesystem::path path, Bucket& bucket)
      : path_(std::move(path)), address_(Address::Of(path_)), bucket_(bucket) {}

  const std::filesystem::path& path() const { return path_; }
  const Address& address() const { return address_; }

  // Lists it all. Returns the seconds after which a watcher should do so again.
  double Refresh();
  // Null before the first listing.
  std::shared_ptr<const Listing> listing() const;
  // Why the last Refresh failed.
  std::string failure() const;

  // What a request has shown of an object holds until the next listing. Null: it has gone.
  void Correct(const std::string& place, VersionPointer version);
  VersionPointer VersionAt(const std::string& place) const;
  std::optional<RemoteEntry> Find(const std::string& place) const;

 private:
  Bucket::Contents ListAll(const Listing* earlier);

  std::filesystem::path path_;
  Address address_;
  Bucket& bucket_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Listing> listing_;
  std::map<std::string, VersionPointer> corrections_;
  std::string failure_;
  double changed_at_ = 0;
};

}  // namespace trainrules::s3
