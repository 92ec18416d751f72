#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "readers/problem_log.h"
#include "readers/reader.h"

namespace trainrules::tf_profile {

// Reads a file that is one protobuf message with no framing, a top-level field at a time.
class MessageFile {
 public:
  // Is given each field that has a length. It may throw protozero::exception.
  using OnField = std::function<void(uint32_t number, std::string_view bytes)>;

  MessageFile(std::filesystem::path path, const Storage& storage)
      : path_(std::move(path)), storage_(storage), problems_(path_) {}

  // Nothing in a message marks its end. While the file may grow, it is taken as finished when it
  // ends with a whole field for several calls in a row.
  Progress Read(uint64_t budget, Batch& batch, const OnField& on_field);

  bool is_whole() const { return is_whole_; }

 private:
  Progress GiveUp(Batch& batch, std::string message);

  std::filesystem::path path_;
  const Storage& storage_;
  ProblemLog problems_;
  uint64_t offset_ = 0;
  int idle_calls_ = 0;
  bool is_whole_ = true;
};

}  // namespace trainrules::tf_profile
