#include "readers/format.h"

namespace trainrules {

std::filesystem::path NormalPath(const std::filesystem::path& path) {
  const std::filesystem::path normal =
      std::filesystem::absolute(path.empty() ? "." : path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

Candidate::Candidate(std::filesystem::path path, const SourceSpec& source, bool named)
    : path_(std::move(path)), absolute_(NormalPath(path_)), source_(source), named_(named) {}

std::string_view Candidate::head() {
  constexpr uint64_t kHeadBytes = 16 << 10;
  if (!head_) {
    try {
      head_ = LocalStorage().Open(path_)->ReadString(0, kHeadBytes);
    } catch (const ReadError& error) {
      head_ = "";
      error_ = error.what();
    }
  }
  return *head_;
}

}  // namespace trainrules
