#include "readers/tfdbg/definitions.h"

#include <algorithm>

#include "model/text.h"
#include "readers/io/files.h"
#include "readers/tfdbg/fields.h"
#include "readers/tfevents/record_reader.h"

namespace trainrules::tfdbg {
namespace {

constexpr auto kNested = protozero::pbf_wire_type::length_delimited;
constexpr size_t kMostFramesKept = 64;
constexpr size_t kLongestSourceLine = 1000;
constexpr size_t kEntryBytes = 64;  // About what a table spends on an entry beside its text.

std::string OpKey(std::string_view graph_id, std::string_view name) {
  return std::string(graph_id).append(1, '\0').append(name);
}

}  // namespace

class Definitions::File : public tfevents::RecordReader {
 public:
  File(const std::filesystem::path& path, const ReadContext& context, Definitions& definitions)
      : RecordReader(
            path, context, [](int, uint32_t, uint32_t) { return tfevents::Outlined::kWhole; },
            Verify::kBeforeDecoding),
        path_(path),
        definitions_(definitions) {}

  bool done() const { return progress_ == Progress::kDone; }

  bool Refresh(bool all_exist, Batch& batch) {
    constexpr uint64_t kBudget = 4 << 20;
    if (done()) return false;
    if (!Exists(path_)) {
      if (!all_exist) return false;
      problems().Note(batch, std::nullopt, "this part of the dump is missing");
      progress_ = Progress::kDone;
      return true;
    }
    const uint64_t before = offset();
    try {
      do {
        progress_ = Read(kBudget, batch);
      } while (progress_ == Progress::kMore);
    } catch (const ReadError& error) {
      problems().Damage(batch, offset(), error.what());
      progress_ = Progress::kDone;
    }
    return offset() > before || done();
  }

 private:
  bool Decode(std::string_view record, tfevents::LargeRecord* /*large*/,
              Batch& /*batch*/) override {
    definitions_.Define(record, has_lost_records());
    return true;
  }

  std::filesystem::path path_;
  Definitions& definitions_;
  Progress progress_ = Progress::kWaiting;
};

Definitions::Definitions(const FileSet& set, const ReadContext& context, bool with_ops)
    : with_ops_(with_ops) {
  for (const Part part : {Part::kGraphs, Part::kStackFrames, Part::kSourceFiles}) {
    files_.push_back(std::make_unique<File>(set.PathOf(part), context, *this));
  }
}

Definitions::~Definitions() = default;

bool Definitions::Refresh(bool all_exist, std::vector<Problem>& problems) {
  Batch batch;
  bool grew = false;
  for (const auto& file : files_) grew = file->Refresh(all_exist, batch) || grew;
  std::ranges::move(batch.problems, std::back_inserter(problems));
  return grew;
}

bool Definitions::complete() const {
  return std::ranges::all_of(files_, [](const auto& file) { return file->done(); });
}

void Definitions::Spend(size_t bytes) {
  bytes_ += bytes;
  if (bytes_ > kMostBytes) throw ReadError("the dump's graphs, stacks and sources exceed 1 GiB");
}

void Definitions::Define(std::string_view record, bool after_loss) {
  for (auto message = Message(record); message.next();) {
    const uint32_t key = message.tag_and_type();
    // Frames name a file by its position, which a lost record makes uncertain.
    if (key == Bytes(event::kSourceFile) && !after_loss) {
      DefineSourceFile(TakeBytes(message));
    } else if (key == Bytes(event::kStackFrame)) {
      DefineFrame(TakeBytes(message));
    } else if (key == Bytes(event::kOpCreation) && with_ops_) {
      DefineOp(TakeBytes(message));
    } else if (key == Bytes(event::kDevice)) {
      DefineDevice(TakeBytes(message));
    } else {
      message.skip();
    }
  }
}

void Definitions::DefineSourceFile(std::string_view bytes) {
  SourceFile source;
  if (auto message = Message(bytes); message.next(source_file::kPath, kNested)) {
    source.path = TakeBytes(message);
  }
  source.owner = python::OwnerOf(source.path);
  Spend(kEntryBytes + source.path.size());
  if (source.owner != Owner::kFramework) {
    for (auto message = Message(bytes); message.next(source_file::kLines, kNested);) {
      source.lines.emplace_back(Trim(TakeBytes(message)).substr(0, kLongestSourceLine));
      Spend(sizeof(std::string) + source.lines.back().size());
    }
  }
  sources_.push_back(std::move(source));
}

void Definitions::DefineFrame(std::string_view bytes) {
  std::string_view id;
  Frame defined;
  for (auto message = Message(bytes); message.next();) {
    if (message.tag_and_type() == Bytes(frame::kId)) {
      id = TakeBytes(message);
    } else if (message.tag_and_type() != Bytes(frame::kPlace)) {
      message.skip();
    } else {
      for (auto place = message.get_message(); place.next();) {
        switch (place.tag_and_type()) {
          case Varint(frame::kFileIndex):
            defined.file = place.get_uint64();
            break;
          case Varint(frame::kLine):
            defined.line = place.get_int32();
            break;
          case Bytes(frame::kFunction):
            defined.function = TakeBytes(place);
            break;
          default:
            place.skip();
        }
      }
    }
  }
  Spend(defined.function.size());
  std::optional<Frame>& slot = frames_[NumberOfFrame(id)];
  if (!slot) slot = std::move(defined);
}

void Definitions::DefineOp(std::string_view bytes) {
  std::string_view name;
  std::string_view graph_id;
  Op op;
  for (auto message = Message(bytes); message.next();) {
    switch (message.tag_and_type()) {
      case Bytes(op_creation::kOpType):
        op.type = TakeBytes(message);
        break;
      case Bytes(op_creation::kOpName):
        name = TakeBytes(message);
        break;
      case Bytes(op_creation::kGraphName):
        op.graph_name = TakeBytes(message);
        break;
      case Bytes(op_creation::kGraphId):
        graph_id = TakeBytes(message);
        break;
      case Bytes(op_creation::kCodeLocation):
        op.frames = FramesOf(TakeBytes(message));
        break;
      default:
        message.skip();
    }
  }
  Spend(kEntryBytes + sizeof op + op.type.size() + op.graph_name.size() + name.size() +
        graph_id.size() + op.frames.size() * sizeof(uint32_t));
  ops_.try_emplace(OpKey(graph_id, name), std::move(op));
}

void Definitions::DefineDevice(std::string_view bytes) {
  std::string_view name;
  int64_t id = 0;
  for (auto message = Message(bytes); message.next();) {
    if (message.tag_and_type() == Bytes(device::kName)) {
      name = TakeBytes(message);
    } else if (message.tag_and_type() == Varint(device::kId)) {
      id = message.get_int32();
    } else {
      message.skip();
    }
  }
  Spend(kEntryBytes + name.size());
  devices_.try_emplace(id, name);
}

uint32_t Definitions::NumberOfFrame(std::string_view id) {
  const auto [entry, is_new] =
      frame_numbers_.try_emplace(std::string(id), static_cast<uint32_t>(frames_.size()));
  if (is_new) {
    frames_.emplace_back();
    Spend(kEntryBytes + sizeof(Frame) + id.size());
  }
  return entry->second;
}

const Definitions::Op* Definitions::FindOp(std::string_view graph_id, std::string_view name) const {
  const auto found = ops_.find(OpKey(graph_id, name));
  return found == ops_.end() ? nullptr : &found->second;
}

const std::string* Definitions::FindDevice(int64_t id) const {
  const auto found = devices_.find(id);
  return found == devices_.end() ? nullptr : &found->second;
}

std::vector<uint32_t> Definitions::FramesOf(std::string_view code_location) {
  std::vector<uint32_t> frames;
  for (auto message = Message(code_location); message.next(code_location::kFrameIds, kNested);) {
    frames.push_back(NumberOfFrame(TakeBytes(message)));
  }
  return frames;
}

Definitions::Stack Definitions::UserStack(const std::vector<uint32_t>& frames) const {
  Stack stack;
  Owner best = Owner::kFramework;
  std::vector<const Frame*> kept;
  for (const uint32_t number : frames) {
    const std::optional<Frame>& one = frames_[number];
    if (!one || one->file >= sources_.size()) {
      stack.is_whole = false;
      continue;
    }
    const Owner owner = sources_[one->file].owner;
    if (owner < best) kept.clear();
    best = std::min(best, owner);
    if (owner == best) kept.push_back(&*one);
  }

  std::vector<StackFrame> shown;
  for (const Frame* one : std::span(kept).last(std::min(kept.size(), kMostFramesKept))) {
    const SourceFile& source = sources_[one->file];
    const bool has_text = one->line >= 1 && one->line <= std::ssize(source.lines);
    shown.push_back(
        {source.path, one->line, one->function, has_text ? source.lines[one->line - 1] : ""});
  }
  stack.frames = std::make_shared<const std::vector<StackFrame>>(std::move(shown));
  return stack;
}

}  // namespace trainrules::tfdbg
