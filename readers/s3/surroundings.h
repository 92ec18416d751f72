#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "readers/s3/listing.h"

namespace trainrules::s3 {

// What lies outside the roots of one bucket, such as the index beside a named event file. Each
// question costs a request, whose answer holds for a while. Safe to use from several threads.
class Surroundings {
 public:
  explicit Surroundings(Bucket& bucket) : bucket_(bucket) {}

  // Null if there is no such object.
  VersionPointer VersionAt(const Address& address, Bucket::Refusal refusal);
  // The folder's own entries.
  std::shared_ptr<const Listing> ListingOf(const Address& address);

 private:
  template <typename Value>
  struct Remembered {
    std::shared_ptr<const Value> value;
    double until = 0;
  };

  Bucket& bucket_;
  std::mutex mutex_;
  std::map<std::string, Remembered<Version>> objects_;
  std::map<std::string, Remembered<Listing>> folders_;
};

}  // namespace trainrules::s3
