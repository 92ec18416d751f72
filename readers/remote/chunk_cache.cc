#include "readers/remote/chunk_cache.h"

#include <algorithm>
#include <vector>

#include "readers/format.h"

namespace trainrules {
namespace {

// Below this, a request's delay counts for more than its size.
constexpr uint64_t kShortestChunk = 128 << 10;
constexpr uint64_t kLongestChunk = 2 << 20;
// Readers of a run with many files take little at a time, so chunks in proportion share out memory.
constexpr uint64_t kReadsPerChunk = 4;
constexpr uint64_t kChunksAhead = 4;
constexpr uint64_t kShortestReadToRunAhead = 64 << 10;
constexpr uint64_t kMostAtOnce = 32 << 20;
constexpr uint64_t kOverheadPerChunk = 512;

uint64_t FirstLook(const Blob& blob) {
  return blob.size <= kShortestChunk && !blob.replaces_another ? blob.size : Candidate::kHeadBytes;
}

}  // namespace

ChunkCache::Chunks::iterator ChunkCache::Holding(const Blob& blob, uint64_t offset) {
  auto found = chunks_.upper_bound({blob.id, offset});
  if (found == chunks_.begin()) return chunks_.end();
  const auto& [key, chunk] = *--found;
  return key.first == blob.id && offset < chunk.offset + chunk.length ? found : chunks_.end();
}

ChunkCache::Chunks::iterator ChunkCache::Start(const Blob& blob, uint64_t offset, uint64_t length) {
  const Key key = {blob.id, offset};
  const auto next = chunks_.upper_bound(key);
  const bool has_next = next != chunks_.end() && next->first.first == blob.id;
  length = std::min(length, (has_next ? next->second.offset : blob.size) - offset);
  bytes_ += length + kOverheadPerChunk;
  while (bytes_ > most_bytes_ && !uses_.empty()) Forget(uses_.front());
  auto bytes = std::make_shared<std::string>();
  auto job =
      pool_.Submit([fetch = blob.fetch, bytes, offset, length] { *bytes = fetch(offset, length); });
  return chunks_.emplace(key, Chunk{offset, length, bytes, job, uses_.insert(uses_.end(), key)})
      .first;
}

void ChunkCache::Forget(const Key& key) {
  const auto entry = chunks_.extract(key);
  if (entry.empty()) return;
  bytes_ -= entry.mapped().length + kOverheadPerChunk;
  uses_.erase(entry.mapped().use);
}

// Returns the chunks that hold the range, in order.
std::vector<ChunkCache::Chunk> ChunkCache::Plan(const Blob& blob, uint64_t offset,
                                                uint64_t length) {
  const std::lock_guard lock(mutex_);
  const uint64_t end = offset + length;
  const uint64_t stride = end <= Candidate::kHeadBytes
                              ? FirstLook(blob)
                              : std::clamp(kReadsPerChunk * length, kShortestChunk, kLongestChunk);
  const bool runs_ahead =
      length >= kShortestReadToRunAhead && offset > 0 && Holding(blob, offset - 1) != chunks_.end();
  const uint64_t horizon = std::min(blob.size, end + (runs_ahead ? kChunksAhead * stride : 0));
  std::vector<Chunk> needed;
  for (uint64_t at = offset; at < horizon;) {
    auto found = Holding(blob, at);
    if (found == chunks_.end()) found = Start(blob, at, stride);
    const Chunk& chunk = found->second;
    uses_.splice(uses_.end(), uses_, chunk.use);
    if (at < end) needed.push_back(chunk);
    at = chunk.offset + chunk.length;
  }
  return needed;
}

void ChunkCache::Read(const Blob& blob, uint64_t offset, std::span<char> into) {
  while (!into.empty()) {
    for (const Chunk& chunk : Plan(blob, offset, std::min<uint64_t>(into.size(), kMostAtOnce))) {
      try {
        chunk.job->Wait();
      } catch (const std::exception&) {
        const std::lock_guard lock(mutex_);
        Forget({blob.id, chunk.offset});
        throw;
      }
      const size_t count = chunk.bytes->copy(into.data(), into.size(), offset - chunk.offset);
      offset += count;
      into = into.subspan(count);
    }
  }
}

void ChunkCache::Prefetch(const Blob& blob) {
  if (blob.size > 0) Plan(blob, 0, 1);
}

}  // namespace trainrules
