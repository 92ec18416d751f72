#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/provenance.h"
#include "readers/python/code_owner.h"
#include "readers/reader.h"
#include "readers/tfdbg/file_set.h"

namespace trainrules::tfdbg {

// What the executed operations of one file set refer to: source files, stack frames, devices and
// the operations of graphs. The first definition of a key counts, so an answer never changes.
class Definitions {
 public:
  static constexpr uint64_t kMostBytes = uint64_t{1} << 30;

  struct Op {
    std::string type;
    std::string graph_name;
    std::vector<uint32_t> frames;
  };

  struct Stack {
    std::shared_ptr<const std::vector<StackFrame>> frames;
    bool is_whole = true;  // False if a frame or its file is not defined.
  };

  Definitions(const FileSet& set, const ReadContext& context, bool with_ops);
  Definitions(const Definitions&) = delete;
  Definitions& operator=(const Definitions&) = delete;
  ~Definitions();

  // Reads all that has arrived, and returns whether there was any. A file that is missing is waited
  // for unless `all_exist`.
  bool Refresh(bool all_exist, std::vector<Problem>& problems);
  // Whether nothing more will be defined.
  bool complete() const;

  const Op* FindOp(std::string_view graph_id, std::string_view name) const;
  const std::string* FindDevice(int64_t id) const;
  // The frames that a CodeLocation message lists.
  std::vector<uint32_t> FramesOf(std::string_view code_location);
  Stack UserStack(const std::vector<uint32_t>& frames) const;

 private:
  class File;

  using Owner = python::Owner;

  struct SourceFile {
    std::string path;
    Owner owner = Owner::kUser;
    std::vector<std::string> lines;
  };

  struct Frame {
    uint64_t file = 0;
    int64_t line = 0;
    std::string function;
  };

  void Define(std::string_view record, bool after_loss);
  void DefineSourceFile(std::string_view bytes);
  void DefineFrame(std::string_view bytes);
  void DefineOp(std::string_view bytes);
  void DefineDevice(std::string_view bytes);
  uint32_t NumberOfFrame(std::string_view id);
  // Throws ReadError past kMostBytes.
  void Spend(size_t bytes);

  bool with_ops_;
  std::vector<std::unique_ptr<File>> files_;
  uint64_t bytes_ = 0;
  std::vector<SourceFile> sources_;
  std::unordered_map<std::string, uint32_t> frame_numbers_;
  std::vector<std::optional<Frame>> frames_;
  std::unordered_map<std::string, Op> ops_;  // By graph id and name.
  std::unordered_map<int64_t, std::string> devices_;
};

}  // namespace trainrules::tfdbg
