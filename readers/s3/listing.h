#pragma once

#include <atomic>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "readers/remote/remote_files.h"
#include "readers/s3/bucket.h"

namespace trainrules::s3 {

// Where a path leads.
struct Address {
  static Address Of(const std::filesystem::path& path);

  std::string bucket;
  std::string key;    // As it was typed, with no slash at the end.
  std::string place;  // The key as a path: with no empty parts and no dots. Empty for the bucket.
};

// One version of an object. Listings share it for as long as it stays the same.
struct Version {
  Version(Object current, const Version* earlier);

  Object object;
  uint64_t id;  // Unique in this process.
  bool replaces_another;
  mutable std::atomic<bool> was_opened = false;
};
using VersionPointer = std::shared_ptr<const Version>;

RemoteEntry EntryOf(const Version& version);

// A bucket's flat keys as a tree of places. It does not change once it is made.
class Listing {
 public:
  // Only what lies at or below `root` is taken.
  Listing(Bucket::Contents contents, const std::string& root, const Listing* earlier);

  std::optional<RemoteEntry> Find(const std::string& place) const;
  VersionPointer VersionAt(const std::string& place) const;
  std::vector<std::string> NamesIn(const std::string& place) const;
  // Objects that soon follow it, and whose names differ from its own only in their numbers.
  std::vector<VersionPointer> NextOfItsKind(const std::string& place, size_t most) const;

  // Keys that no path can stand for, as `path`, each with the reason.
  const std::vector<SkippedFile>& skipped() const { return skipped_; }
  bool has_changed() const { return has_changed_; }

 private:
  struct Node {
    VersionPointer version;    // Null for a folder.
    uint64_t names_below = 0;  // A hash.
    double modified = 0;
  };

  void AddFolders(std::string place, size_t root_length, uint64_t hash, double modified);

  std::map<std::string, Node> nodes_;
  std::vector<SkippedFile> skipped_;
  bool has_changed_ = false;
};

// Whether `place` is `root`, or lies below it.
bool IsAtOrBelow(const std::string& place, const std::string& root);

}  // namespace trainrules::s3
