#include "readers/s3/surroundings.h"

#include "readers/follow/file_stamp.h"

namespace trainrules::s3 {
namespace {

constexpr double kSecondsToRemember = 30;

}  // namespace

VersionPointer Surroundings::VersionAt(const Address& address, Bucket::Refusal refusal) {
  if (address.place.empty()) return nullptr;
  std::unique_lock lock(mutex_);
  Remembered<Version> known = objects_[address.place];
  // What the user named may be a config that is being reloaded.
  if (SteadySeconds() < known.until && refusal == Bucket::Refusal::kIsAbsence) return known.value;
  lock.unlock();
  std::optional<Object> object = bucket_.Find(address.key, refusal);
  if (!object) {
    known.value = nullptr;
  } else if (!known.value || known.value->object.etag != object->etag) {
    known.value = std::make_shared<const Version>(std::move(*object), known.value.get());
  }
  lock.lock();
  objects_[address.place] = {known.value, SteadySeconds() + kSecondsToRemember};
  return known.value;
}

std::shared_ptr<const Listing> Surroundings::ListingOf(const Address& address) {
  std::unique_lock lock(mutex_);
  if (const auto& known = folders_[address.place]; SteadySeconds() < known.until)
    return known.value;
  lock.unlock();
  auto listing =
      std::make_shared<const Listing>(bucket_.List(address.key.empty() ? "" : address.key + "/",
                                                   /*deep=*/false, Bucket::Refusal::kIsAbsence),
                                      address.place, nullptr);
  lock.lock();
  folders_[address.place] = {listing, SteadySeconds() + kSecondsToRemember};
  return listing;
}

}  // namespace trainrules::s3
