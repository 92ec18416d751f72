#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace trainrules {

// A remote file in a temporary folder, for a library that opens only paths.
class LocalCopy {
 public:
  // Files whose names add one of `companions` to its own come too. While they stay the same,
  // callers share one copy. Throws ReadError.
  static std::shared_ptr<const LocalCopy> Of(const std::filesystem::path& remote,
                                             const std::vector<std::string>& companions);

  LocalCopy();
  LocalCopy(const LocalCopy&) = delete;
  LocalCopy& operator=(const LocalCopy&) = delete;
  ~LocalCopy();

  std::string path() const { return folder_ + "/copy"; }

 private:
  std::string folder_;
};

}  // namespace trainrules
