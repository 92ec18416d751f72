#include "readers/s3/s3_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "readers/remote/chunk_cache.h"
#include "readers/remote/poller.h"
#include "readers/s3/root.h"
#include "readers/s3/surroundings.h"

namespace trainrules::s3 {
namespace {

namespace fs = std::filesystem;

constexpr size_t kConnections = 16;
constexpr uint64_t kCacheBytes = 256 << 20;

ChunkCache& Cache() {
  static auto* const cache = new ChunkCache(kConnections, kCacheBytes);
  return *cache;
}

// A log that has grown since it was listed still has the bytes that were listed.
Blob BlobOf(Bucket& bucket, const VersionPointer& version, const std::shared_ptr<Root>& root) {
  const auto fetch = [&bucket, version, root](uint64_t offset, uint64_t length) {
    const Object& listed = version->object;
    Bucket::Part part = bucket.Read(listed.key, offset, length);
    const std::optional<Object>& now = part.object;
    const bool has_tags = now && !now->etag.empty() && !listed.etag.empty();
    if (now && (!has_tags || now->etag == listed.etag || now->size > listed.size) &&
        part.bytes.size() == length) {
      return std::move(part.bytes);
    }
    if (root) {
      root->Correct(Address::Of("s3://" + bucket.name() + "/" + listed.key).place,
                    now ? std::make_shared<const Version>(*now, version.get()) : nullptr);
    }
    throw ReadError(now ? "the object was replaced while it was read" : "the object was deleted");
  };
  return {version->id, version->object.size, version->replaces_another, fetch};
}

class ObjectFile : public ByteSource {
 public:
  explicit ObjectFile(Blob blob) : blob_(std::move(blob)) {}

  uint64_t size() const override { return blob_.size; }
  bool complete() const override { return true; }
  void ReadAt(uint64_t offset, std::span<char> into) const override {
    if (into.empty()) return;
    if (offset > size() || into.size() > size() - offset) {
      throw ReadError("the file became shorter while it was read");
    }
    Cache().Read(blob_, offset, into);
  }

 private:
  Blob blob_;
};

class S3Files : public RemoteFiles {
 public:
  Attachment Attach(const fs::path& path) override {
    std::unique_lock lock(mutex_);
    Mount& mount = MountOf(path);
    const bool is_stale = std::exchange(mount.is_stale, false);
    const std::shared_ptr<Root> root = mount.root;
    const Poller::Wait await =
        mount.poller ? mount.poller->FirstLook() : [&](double) { root->Refresh(); };
    lock.unlock();
    if (!root->listing() || is_stale) await(kInfinity);
    const std::shared_ptr<const Listing> listing = root->listing();
    const Address& address = root->address();
    if (!listing || !root->failure().empty()) return {root->failure()};
    if (!listing->Find(address.place)) {
      return {fmt::format("wrong key: the bucket '{}' has no object '{}', and none below '{}/'",
                          address.bucket, address.key, address.key)};
    }
    Attachment attachment{.skipped = listing->skipped()};
    for (SkippedFile& file : attachment.skipped)
      file.path.insert(0, "s3://" + address.bucket + "/");
    return attachment;
  }

  void MarkStale(const fs::path& path) override {
    const std::lock_guard lock(mutex_);
    MountOf(path).is_stale = true;
  }

  std::optional<RemoteEntry> Find(const fs::path& path) override {
    const auto [address, store, root] = Locate(path);
    if (root) return root->Find(address.place);
    if (store == nullptr) return std::nullopt;
    if (const auto version = store->surroundings.VersionAt(address, Bucket::Refusal::kIsAbsence)) {
      return EntryOf(*version);
    }
    return store->surroundings.ListingOf(address)->Find(address.place);
  }

  bool HasAppeared(const fs::path& path) override {
    const auto [address, store, root] = Locate(path);
    if (!root) return false;
    std::optional<Object> object = store->bucket.Find(address.key, Bucket::Refusal::kIsAbsence);
    if (object) root->Correct(address.place, std::make_shared<const Version>(*object, nullptr));
    return object.has_value();
  }

  std::vector<std::string> NamesIn(const fs::path& folder) override {
    const auto [address, store, root] = Locate(folder);
    if (store == nullptr) return {};
    const auto listing = root ? root->listing() : store->surroundings.ListingOf(address);
    return listing ? listing->NamesIn(address.place) : std::vector<std::string>();
  }

  std::unique_ptr<ByteSource> Open(const fs::path& path) override {
    const auto [address, known_store, root] = Locate(path);
    std::unique_lock lock(mutex_);
    Store& store = StoreOf(address.bucket);
    // Where no root is, this is a file that the user named, such as a config.
    const bool is_named = std::ranges::none_of(mounts_, [&store](const auto& entry) {
      return entry.second.root->address().bucket == store.bucket.name();
    });
    lock.unlock();
    using enum Bucket::Refusal;
    const VersionPointer version =
        root ? root->VersionAt(address.place)
             : store.surroundings.VersionAt(address, is_named ? kIsFinal : kIsAbsence);
    if (!version) throw ReadError("cannot open: there is no object with this key");
    if (!version->was_opened.exchange(true) && root) {
      Cache().Prefetch(BlobOf(store.bucket, version, root));
      for (const auto& next : root->listing()->NextOfItsKind(address.place, kConnections)) {
        if (!next->was_opened) Cache().Prefetch(BlobOf(store.bucket, next, root));
      }
    }
    return std::make_unique<ObjectFile>(BlobOf(store.bucket, version, root));
  }

  void Follow(const std::vector<fs::path>& roots) override {
    const std::lock_guard lock(mutex_);
    std::erase_if(mounts_, [&](const auto& entry) {
      return entry.second.poller && std::ranges::count(roots, entry.first, &fs::path::native) == 0;
    });
    for (const fs::path& path : roots) {
      Mount& mount = MountOf(path);
      if (!mount.poller)
        mount.poller.emplace([root = mount.root](bool) { return root->Refresh(); });
    }
  }

  void LookAgain() override {
    std::vector<Poller::Wait> waits;
    std::unique_lock lock(mutex_);
    for (const auto& [path, mount] : mounts_) {
      if (mount.poller) waits.push_back(mount.poller->AskForLook());
    }
    lock.unlock();
    for (const auto& wait : waits) wait(kInfinity);
  }

  std::string Refusal() override {
    const std::lock_guard lock(mutex_);
    for (const auto& [path, mount] : mounts_) {
      const std::string failure = mount.root->failure();
      if (mount.poller && !failure.empty()) return fmt::format("{}: {}", path, failure);
    }
    return "";
  }

 private:
  struct Store {
    Store(const std::string& name, CredentialCache& credentials) : bucket(name, credentials) {}
    Bucket bucket;
    Surroundings surroundings{bucket};
  };
  struct Mount {
    std::shared_ptr<Root> root;
    std::optional<Poller> poller;
    bool is_stale = false;
  };
  struct Location {
    Address address;
    Store* store = nullptr;
    std::shared_ptr<Root> root;  // Of those that cover it, the one that knows best.
  };

  // These two need the lock.
  Store& StoreOf(const std::string& bucket) {
    return stores_.try_emplace(bucket, bucket, credentials_).first->second;
  }
  Mount& MountOf(const fs::path& path) {
    Mount& mount = mounts_[path];
    if (!mount.root) {
      mount.root = std::make_shared<Root>(path, StoreOf(Address::Of(path).bucket).bucket);
    }
    return mount;
  }

  Location Locate(const fs::path& path) {
    Location location{Address::Of(path)};
    const std::lock_guard lock(mutex_);
    const auto store = stores_.find(location.address.bucket);
    if (store == stores_.end()) return location;
    location.store = &store->second;
    int best = -1;
    for (const auto& [name, mount] : mounts_) {
      const Address& root = mount.root->address();
      if (root.bucket != store->first || !IsAtOrBelow(location.address.place, root.place)) continue;
      const int merit = (mount.root->listing() ? 2 : 0) + (mount.poller ? 1 : 0);
      if (merit > best) location.root = mount.root;
      best = std::max(best, merit);
    }
    return location;
  }

  std::mutex mutex_;
  CredentialCache credentials_;
  std::map<std::string, Store> stores_;  // By bucket.
  std::map<std::string, Mount> mounts_;  // By the path as it was typed.
};

}  // namespace

// Never destroyed, since threads that wait for a server outlive main().
RemoteFiles& Files() {
  static auto* const files = new S3Files;
  return *files;
}

}  // namespace trainrules::s3
