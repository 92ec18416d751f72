#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "readers/io/thread_pool.h"

namespace trainrules {

// One version of a file on a server.
struct Blob {
  uint64_t id = 0;
  uint64_t size = 0;
  // An earlier version was read, so its start is fetched only to see that it is the same.
  bool replaces_another = false;
  // Returns exactly those bytes, or throws. It is called on any thread, and may outlive the blob.
  std::function<std::string(uint64_t offset, uint64_t length)> fetch;
};

// Turns readers' many small reads into few requests, which run side by side and ahead of a reader
// that goes straight on. Safe to use from several threads.
class ChunkCache {
 public:
  ChunkCache(size_t connections, uint64_t most_bytes)
      : most_bytes_(most_bytes), pool_(connections) {}

  // The range must lie within the blob. Throws what `fetch` threw.
  void Read(const Blob& blob, uint64_t offset, std::span<char> into);
  // Starts to fetch what a first look at the file needs.
  void Prefetch(const Blob& blob);

 private:
  using Key = std::pair<uint64_t, uint64_t>;  // The blob's id and the offset.
  struct Chunk {
    uint64_t offset = 0;
    uint64_t length = 0;
    std::shared_ptr<std::string> bytes;  // Filled by the job.
    std::shared_ptr<Job> job;
    std::list<Key>::iterator use;
  };
  using Chunks = std::map<Key, Chunk>;

  std::vector<Chunk> Plan(const Blob& blob, uint64_t offset, uint64_t length);
  Chunks::iterator Holding(const Blob& blob, uint64_t offset);
  Chunks::iterator Start(const Blob& blob, uint64_t offset, uint64_t length);
  void Forget(const Key& key);

  uint64_t most_bytes_;
  std::mutex mutex_;
  Chunks chunks_;
  std::list<Key> uses_;  // The least recent first.
  uint64_t bytes_ = 0;
  ThreadPool pool_;
};

}  // namespace trainrules
