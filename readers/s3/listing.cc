#include "readers/s3/listing.h"

#include <algorithm>
#include <utility>

#include "model/text.h"

namespace trainrules::s3 {
namespace {

namespace fs = std::filesystem;

std::string PlaceOf(const std::string& key) {
  const bool is_plain = !key.starts_with('/') && !key.starts_with('.') &&
                        key.find("//") == std::string::npos && key.find("/.") == std::string::npos;
  std::string place =
      is_plain ? key : fs::path("/" + key).lexically_normal().relative_path().native();
  if (place.ends_with('/')) place.pop_back();
  return place;
}

std::string KindOf(const std::string& place) {
  std::string name = place.substr(place.rfind('/') + 1);
  std::erase_if(name, IsDigit);
  return name;
}

uint64_t HashOf(const std::string& text) { return std::hash<std::string>()(text); }

}  // namespace

Address Address::Of(const fs::path& path) {
  std::string_view rest = path.native();
  rest.remove_prefix(rest.find('/') + 1);
  if (rest.starts_with('/')) rest.remove_prefix(1);
  const size_t slash = std::min(rest.find('/'), rest.size());
  Address address{std::string(rest.substr(0, slash)),
                  std::string(rest.substr(std::min(slash + 1, rest.size())))};
  while (address.key.ends_with('/')) address.key.pop_back();
  address.place = PlaceOf(address.key);
  return address;
}

Version::Version(Object current, const Version* earlier)
    : object(std::move(current)),
      replaces_another(earlier != nullptr && (earlier->was_opened || earlier->replaces_another)) {
  static std::atomic<uint64_t> versions = 0;
  id = ++versions;
}

RemoteEntry EntryOf(const Version& version) {
  const Object& object = version.object;
  return {.size = object.size, .version = HashOf(object.etag), .modified = object.modified};
}

bool IsAtOrBelow(const std::string& place, const std::string& root) {
  return root.empty() ||
         (place.starts_with(root) && (place.size() == root.size() || place[root.size()] == '/'));
}

Listing::Listing(Bucket::Contents contents, const std::string& root, const Listing* earlier) {
  if (root.empty()) nodes_[root];
  for (const std::string& prefix : contents.folders) {
    if (const std::string place = PlaceOf(prefix); IsAtOrBelow(place, root)) {
      AddFolders(place, root.size(), 0, 0);
    }
  }
  // Folders come first, since they win over an object of the same name.
  for (const Object& object : contents.objects) {
    const std::string place = PlaceOf(object.key);
    if (!IsAtOrBelow(place, root)) continue;
    const size_t slash = object.key.ends_with('/') ? place.size() : place.rfind('/');
    AddFolders(place.substr(0, slash == std::string::npos ? 0 : slash), root.size(), HashOf(place),
               object.modified);
  }
  for (Object& object : contents.objects) {
    if (object.key.ends_with('/')) continue;
    const std::string place = PlaceOf(object.key);
    if (!IsAtOrBelow(place, root) || nodes_.contains(place)) {
      if (object.size > 0) skipped_.push_back({object.key, "as a path, its key leads elsewhere"});
      continue;
    }
    VersionPointer version = earlier == nullptr ? nullptr : earlier->VersionAt(place);
    if (!version || version->object.etag != object.etag || version->object.size != object.size ||
        version->object.modified != object.modified) {
      version = std::make_shared<const Version>(std::move(object), version.get());
      has_changed_ = true;
    }
    nodes_[place].version = std::move(version);
  }
}

void Listing::AddFolders(std::string place, size_t root_length, uint64_t hash, double modified) {
  while (place.size() >= root_length) {
    Node& folder = nodes_[place];
    folder.names_below += hash;
    folder.modified = std::max(folder.modified, modified);
    if (place.empty()) return;
    const size_t slash = place.rfind('/');
    place.resize(slash == std::string::npos ? 0 : slash);
  }
}

std::optional<RemoteEntry> Listing::Find(const std::string& place) const {
  const auto found = nodes_.find(place);
  if (found == nodes_.end()) return std::nullopt;
  const Node& node = found->second;
  if (node.version) return EntryOf(*node.version);
  return RemoteEntry{.is_folder = true, .version = node.names_below, .modified = node.modified};
}

VersionPointer Listing::VersionAt(const std::string& place) const {
  const auto found = nodes_.find(place);
  return found == nodes_.end() ? nullptr : found->second.version;
}

std::vector<std::string> Listing::NamesIn(const std::string& place) const {
  const std::string prefix = place.empty() ? "" : place + "/";
  std::vector<std::string> names;
  for (auto node = nodes_.upper_bound(prefix);
       node != nodes_.end() && node->first.starts_with(prefix);) {
    const size_t slash = node->first.find('/', prefix.size());
    if (slash == std::string::npos) {
      names.push_back((node++)->first.substr(prefix.size()));
    } else {
      constexpr char kAfterSlash = '/' + 1;
      node = nodes_.lower_bound(node->first.substr(0, slash) + kAfterSlash);
    }
  }
  return names;
}

std::vector<VersionPointer> Listing::NextOfItsKind(const std::string& place, size_t most) const {
  constexpr size_t kLooksForEach = 8;
  const std::string kind = KindOf(place);
  std::vector<VersionPointer> next;
  auto node = nodes_.upper_bound(place);
  for (size_t looks = kLooksForEach * most; looks > 0 && next.size() < most && node != nodes_.end();
       --looks, ++node) {
    if (node->second.version && KindOf(node->first) == kind) next.push_back(node->second.version);
  }
  return next;
}

}  // namespace trainrules::s3
