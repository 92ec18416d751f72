#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "readers/reader.h"

namespace trainrules::smdebug {

// Every worker writes the same collections, so the first file serves for all. Empty if none is
// there.
std::filesystem::path FindCollectionsFile(const std::filesystem::path& trial);

// The collections of one trial, loaded on first use. Safe to use from several threads.
class Collections {
 public:
  explicit Collections(std::filesystem::path trial);
  Collections(const Collections&) = delete;
  Collections& operator=(const Collections&) = delete;
  ~Collections();

  // Returns false while the file is still being written. A trial without one has no collections.
  // What is wrong with the file is added to `batch` at every call.
  bool Load(const Storage& storage, Batch& batch);

  // A name is in a collection that lists it or has a pattern for it. Both are needed: the lists
  // are written once, early, and Keras's collections have no patterns. Call Load first.
  std::vector<std::string> Of(const std::string& name) const;

 private:
  struct Collection;

  std::filesystem::path trial_;
  std::mutex mutex_;
  bool loaded_ = false;
  std::vector<Collection> collections_;
  std::vector<Problem> problems_;
};

}  // namespace trainrules::smdebug
