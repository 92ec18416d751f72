#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "readers/reader.h"

namespace trainrules {

// The base of readers of files that are written in one go and mean nothing in part.
class WholeFileReader : public Reader {
 public:
  static constexpr uint64_t kMostBytes = uint64_t{1} << 30;

  Progress Read(uint64_t budget, Batch& batch) final;

 protected:
  WholeFileReader(std::filesystem::path path, const ReadContext& context)
      : path_(std::move(path)), context_(context) {}

  // Is given all that has arrived, and gives kDone once that is known to be all. While the file may
  // grow, a ReadError only means "not yet".
  virtual Progress OnContent(std::string_view bytes, bool is_complete, Batch& batch) = 0;

  const std::filesystem::path& path() const { return path_; }
  const ReadContext& context() const { return context_; }

 private:
  std::filesystem::path path_;
  const ReadContext& context_;
  std::string bytes_;
  bool has_failed_ = false;  // On these very bytes.
};

}  // namespace trainrules
