#include "readers/smdebug/collections.h"

#include <algorithm>
#include <boost/regex.hpp>
#include <set>

#include "readers/io/files.h"
#include "readers/smdebug/metadata.h"

namespace trainrules::smdebug {

namespace fs = std::filesystem;

fs::path FindCollectionsFile(const fs::path& trial) {
  for (const fs::path& path : EntriesOf(trial / "collections" / "000000000")) {
    if (path.native().ends_with("_collections.json")) return path;
  }
  return {};
}

struct Collections::Collection {
  std::string name;
  std::set<std::string> tensor_names;
  std::vector<boost::regex> patterns;
};

Collections::Collections(fs::path trial) : trial_(std::move(trial)) {}
Collections::~Collections() = default;

bool Collections::Load(const Storage& storage, Batch& batch) {
  const std::lock_guard lock(mutex_);
  const fs::path path = loaded_ ? fs::path() : FindCollectionsFile(trial_);
  std::vector<CollectionSpec> specs;
  std::unique_ptr<ByteSource> file;
  try {
    if (!path.empty()) file = storage.Open(path);
    if (file) specs = ParseCollections(*file);
  } catch (const ReadError& error) {
    if (file && !file->complete()) return false;
    problems_.push_back({Problem::Kind::kDamage, path, std::nullopt, error.what()});
  }
  for (const CollectionSpec& spec : specs) {
    Collection& collection = collections_.emplace_back();
    collection.name = spec.name;
    collection.tensor_names.insert(spec.tensor_names.begin(), spec.tensor_names.end());
    for (const std::string& pattern : spec.patterns) {
      if (const boost::regex regex(pattern, boost::regex::no_except); regex.status() == 0) {
        collection.patterns.push_back(regex);
      } else {
        problems_.push_back({Problem::Kind::kNote, path, std::nullopt,
                             "the pattern '" + pattern + "' of '" + spec.name +
                                 "' is not understood; only its listed tensors count"});
      }
    }
  }
  loaded_ = true;
  batch.problems.insert(batch.problems.end(), problems_.begin(), problems_.end());
  return true;
}

std::vector<std::string> Collections::Of(const std::string& name) const {
  std::vector<std::string> names;
  for (const Collection& collection : collections_) {
    const auto matches = [&](const boost::regex& pattern) {
      try {
        return boost::regex_search(name, pattern);
      } catch (const std::runtime_error&) {
        throw ReadError("a pattern of the collection '" + collection.name +
                        "' takes too long to match '" + name + "'");
      }
    };
    if (collection.tensor_names.contains(name) ||
        std::ranges::any_of(collection.patterns, matches)) {
      names.push_back(collection.name);
    }
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace trainrules::smdebug
