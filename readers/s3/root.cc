#include "readers/s3/root.h"

#include <algorithm>
#include <utility>

#include "readers/follow/file_stamp.h"

namespace trainrules::s3 {
namespace {

// Requests cost money, so the quieter a prefix has been, the less often it is listed.
constexpr double kShortestPause = 1;
constexpr double kLongestPause = 15;
constexpr double kListingsPerQuietTime = 10;
// A longer listing stretches the pauses.
constexpr double kPagesPerPause = 5;

}  // namespace

Bucket::Contents Root::ListAll(const Listing* earlier) {
  using enum Bucket::Refusal;
  const Bucket::Refusal refusal = earlier == nullptr ? kIsFinal : kIsOutage;
  const std::string& key = address_.key;
  const auto as_object = [&](Bucket::Refusal counts_as) {
    Bucket::Contents contents;
    if (auto object = key.empty() ? std::nullopt : bucket_.Find(key, counts_as)) {
      contents.objects.push_back(std::move(*object));
    }
    return contents;
  };
  if (earlier != nullptr && earlier->VersionAt(address_.place)) return as_object(refusal);
  try {
    Bucket::Contents contents = bucket_.List(key.empty() ? "" : key + "/", /*deep=*/true, refusal);
    return contents.objects.empty() ? as_object(kIsAbsence) : std::move(contents);
  } catch (const RemoteError& error) {
    // One object may be allowed where a listing is not.
    if (!error.is_lasting() || earlier != nullptr) throw;
    try {
      if (auto contents = as_object(kIsFinal); !contents.objects.empty()) return contents;
    } catch (const RemoteError&) {
      // The first cause is the one to tell.
    }
    throw;
  }
}

double Root::Refresh() {
  const std::shared_ptr<const Listing> earlier = listing();
  try {
    Bucket::Contents contents = ListAll(earlier.get());
    const double stretch = std::max(1.0, static_cast<double>(contents.pages) / kPagesPerPause);
    auto fresh =
        std::make_shared<const Listing>(std::move(contents), address_.place, earlier.get());
    const double now = UnixSeconds();
    const std::lock_guard lock(mutex_);
    if (!earlier) {
      const std::optional<RemoteEntry> entry = fresh->Find(address_.place);
      changed_at_ = entry && entry->modified > 0 ? std::min(entry->modified, now) : now;
    } else if (fresh->has_changed()) {
      changed_at_ = now;
    }
    listing_ = std::move(fresh);
    corrections_.clear();
    failure_.clear();
    return std::clamp((now - changed_at_) / kListingsPerQuietTime, stretch * kShortestPause,
                      stretch * kLongestPause);
  } catch (const RemoteError& error) {
    const std::lock_guard lock(mutex_);
    if (earlier && failure_ != error.what()) ReportUnreadable(path_, error.what());
    failure_ = error.what();
    return kLongestPause;
  }
}

std::shared_ptr<const Listing> Root::listing() const {
  const std::lock_guard lock(mutex_);
  return listing_;
}

std::string Root::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

void Root::Correct(const std::string& place, VersionPointer version) {
  const std::lock_guard lock(mutex_);
  corrections_[place] = std::move(version);
}

VersionPointer Root::VersionAt(const std::string& place) const {
  const std::lock_guard lock(mutex_);
  const auto corrected = corrections_.find(place);
  if (corrected != corrections_.end()) return corrected->second;
  return listing_ ? listing_->VersionAt(place) : nullptr;
}

std::optional<RemoteEntry> Root::Find(const std::string& place) const {
  const std::lock_guard lock(mutex_);
  const auto corrected = corrections_.find(place);
  if (corrected == corrections_.end()) return listing_ ? listing_->Find(place) : std::nullopt;
  return corrected->second ? std::optional(EntryOf(*corrected->second)) : std::nullopt;
}

}  // namespace trainrules::s3
