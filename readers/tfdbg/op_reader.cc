#include "readers/tfdbg/op_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/format.h"
#include "readers/tfdbg/definitions.h"
#include "readers/tfdbg/fields.h"
#include "readers/tfdbg/op_record.h"
#include "readers/tfdbg/tensor_summary.h"
#include "readers/tfevents/record_reader.h"

namespace trainrules::tfdbg {
namespace {

using tfevents::LargeRecord;
using tfevents::Outlined;

constexpr uint64_t kDefaultBufferSize = 1000;
constexpr size_t kMostRemembered = 1 << 18;

Outlined OutlineOfDebugEvent(int depth, uint32_t parent, uint32_t key) {
  if (depth == 0) {
    const bool is_op = key == Bytes(event::kExecution) || key == Bytes(event::kGraphTrace);
    return is_op ? Outlined::kMessage : Outlined::kIfShort;
  }
  const uint32_t tensor = parent == Bytes(event::kExecution) ? execution::kTensors : trace::kTensor;
  return key == Bytes(tensor) ? Outlined::kTensor : Outlined::kWhole;
}

bool IsFunctionCall(std::string_view op_type) {
  return op_type.starts_with("__inference_") || op_type.starts_with("__forward_") ||
         op_type.starts_with("__backward_");
}

class OpReader : public tfevents::RecordReader {
 public:
  OpReader(const FileSet& set, Part part, const ReadContext& context, const Origin& origin)
      : RecordReader(set.PathOf(part), context, OutlineOfDebugEvent),
        set_(set),
        part_(part),
        worker_(origin.worker.empty() ? set.host : origin.worker),
        own_(set, context, /*with_ops=*/part == Part::kTraces) {}

  Progress Read(uint64_t budget, Batch& batch) override {
    is_held_ = false;
    const Progress progress = RecordReader::Read(budget, batch);
    if (progress == Progress::kMore) return progress;
    const bool is_complete = progress == Progress::kDone;
    bool grew = own_.Refresh(is_complete, batch.problems);
    if (is_held_) {
      const bool was_final = is_final_;
      const bool peers_complete = !wants_peers_ || RefreshPeers(is_complete, grew);
      is_final_ = is_complete && own_.complete() && peers_complete;
      return grew || is_final_ != was_final ? Progress::kMore : Progress::kWaiting;
    }
    if (!is_complete || !own_.complete()) return Progress::kWaiting;
    Conclude(batch);
    return Progress::kDone;
  }

 private:
  // One output of one operation, as called from one place.
  struct Output {
    const Series* series = nullptr;
    std::shared_ptr<const Provenance> provenance;
    bool is_resolved = true;
  };

  bool Decode(std::string_view bytes, LargeRecord* large, Batch& batch) override {
    const OpRecord record = OpRecord::Parse(bytes);
    if (record.kind == OpRecord::Kind::kOther) return true;
    const std::vector<Output>* outputs = OutputsOf(record);
    is_held_ = outputs == nullptr;
    if (is_held_) return false;

    for (size_t i = 0; i < outputs->size(); ++i) {
      Sample sample{.series = (*outputs)[i].series, .time = record.time};
      auto tensor = std::make_shared<Tensor>();
      tensor->provenance = (*outputs)[i].provenance;
      if (i < record.tensors.size()) {
        ReadSummary(record.mode, record.tensors[i], large, sample, *tensor);
      }
      batch.Add(sample, std::move(tensor));
    }
    ++records_;
    if (!std::ranges::all_of(*outputs, &Output::is_resolved) && unresolved_++ == 0) {
      first_unresolved_ = offset();
    }
    if (modes_.size() < ProblemLog::kMostPerFile && modes_.insert(record.mode).second) {
      if (std::string why = WhyCannotTell(record.mode); !why.empty()) {
        problems().Note(batch, std::nullopt, std::move(why));
      }
    }
    return true;
  }

  // Null if it must wait for definitions.
  const std::vector<Output>* OutputsOf(const OpRecord& record) {
    key_.clear();
    const auto add = [this](int64_t number) {
      key_.append(reinterpret_cast<const char*>(&number), sizeof number);
    };
    for (const auto text : {record.op_type, record.graph_id, record.op_name, record.device}) {
      key_.append(text).push_back('\0');
    }
    add(record.output);
    add(static_cast<int64_t>(record.output_count));
    add(static_cast<int64_t>(std::hash<std::string_view>()(record.code_location)));
    std::ranges::for_each(record.device_ids, add);
    if (const auto found = outputs_.find(key_); found != outputs_.end()) return &found->second;

    std::vector<Output> outputs =
        record.kind == OpRecord::Kind::kEager ? ResolveEager(record) : ResolveInGraph(record);
    if (outputs.empty()) return nullptr;
    remembered_ += outputs.size();
    if (remembered_ > kMostRemembered) {
      outputs_.clear();
      remembered_ = outputs.size();
    }
    return &(outputs_[key_] = std::move(outputs));
  }

  std::vector<Output> ResolveEager(const OpRecord& record) {
    const Definitions::Stack stack = own_.UserStack(own_.FramesOf(record.code_location));
    const auto is_known = [this](int64_t id) { return own_.FindDevice(id) != nullptr; };
    const bool is_resolved = stack.is_whole && std::ranges::all_of(record.device_ids, is_known);
    if (!is_resolved && !is_final_) return {};

    std::vector<Output> outputs;
    for (size_t i = 0; i < std::max<uint64_t>(record.output_count, 1); ++i) {
      Provenance made{.op_type = std::string(record.op_type),
                      .stack = stack.frames,
                      .is_counted = i == 0 && !IsFunctionCall(record.op_type)};
      if (i < record.output_count) made.output = static_cast<int64_t>(i);
      if (i < record.device_ids.size() && is_known(record.device_ids[i])) {
        made.device = *own_.FindDevice(record.device_ids[i]);
      }
      const std::string name = "eager/" + made.op_type;
      outputs.push_back(MakeOutput(name, std::move(made), is_resolved));
    }
    return outputs;
  }

  std::vector<Output> ResolveInGraph(const OpRecord& record) {
    const Definitions* definer = &own_;
    const Definitions::Op* op = own_.FindOp(record.graph_id, record.op_name);
    // Only the first host of a job writes the graphs.
    if (op == nullptr && !std::exchange(wants_peers_, true)) is_final_ = false;
    for (auto peer = peers_.begin(); op == nullptr && peer != peers_.end(); ++peer) {
      definer = peer->second.get();
      if (definer != nullptr) op = definer->FindOp(record.graph_id, record.op_name);
    }
    const auto stack = op != nullptr ? definer->UserStack(op->frames) : Definitions::Stack();
    const bool is_resolved = op != nullptr && stack.is_whole;
    if (!is_resolved && !is_final_) return {};

    Provenance made{op != nullptr ? op->type : "", std::string(record.op_name),
                    std::string(record.device), record.output, stack.frames};
    const bool has_graph = op != nullptr && !op->graph_name.empty();
    const std::string name = (has_graph ? op->graph_name + "/" : "") + made.op_name;
    return {MakeOutput(name, std::move(made), is_resolved)};
  }

  Output MakeOutput(std::string name, Provenance made, bool is_resolved) {
    if (made.output) name += fmt::format(":{}", *made.output);
    const Series& series = context().series.Intern(
        {std::move(name), worker_, made.device, made.op_type, Mode::kNone, Kind::kTensor},
        [] { return std::vector<std::string>{"op_outputs"}; });
    return {&series, std::make_shared<const Provenance>(std::move(made)), is_resolved};
  }

  // Reads the definitions of the job's other hosts, and returns whether they are complete.
  bool RefreshPeers(bool all_exist, bool& grew) {
    const std::optional<std::string> run_id = RunIdOf(set_, context().storage);
    if (!run_id || run_id->empty()) return run_id.has_value();
    bool complete = true;
    for (const FileSet& other : SetsIn(set_.folder)) {
      if (other == set_ || peers_.contains(other.stem)) continue;
      const std::optional<std::string> other_id = RunIdOf(other, context().storage);
      if (!other_id) {
        complete = false;
        continue;
      }
      peers_[other.stem] = *other_id == *run_id
                               ? std::make_unique<Definitions>(other, context(), /*with_ops=*/true)
                               : nullptr;
    }
    std::vector<Problem> reported_by_their_own_readers;
    for (const auto& [stem, peer] : peers_) {
      if (!peer) continue;
      grew = peer->Refresh(all_exist, reported_by_their_own_readers) || grew;
      complete = complete && peer->complete();
    }
    return complete;
  }

  void Conclude(Batch& batch) {
    if (unresolved_ > 0) {
      problems().Note(
          batch, first_unresolved_,
          fmt::format("the dump does not define the operation, device or stack of {}; the values "
                      "were read all the same",
                      FormatCount(unresolved_, "record")));
    }
    if (records_ == kDefaultBufferSize) {
      problems().Note(batch, std::nullopt,
                      fmt::format("by default TensorFlow keeps only the last 1,000 {}, so earlier "
                                  "ones are lost; pass circular_buffer_size=-1 to "
                                  "enable_dump_debug_info",
                                  part_ == Part::kTraces ? "graph outputs" : "eager operations"));
    }
  }

  FileSet set_;
  Part part_;
  std::string worker_;
  Definitions own_;
  std::map<std::string, std::unique_ptr<Definitions>> peers_;  // Null for another job's set.
  bool wants_peers_ = false;
  bool is_held_ = false;
  bool is_final_ = false;  // What is not defined now never will be.

  std::string key_;
  std::unordered_map<std::string, std::vector<Output>> outputs_;
  size_t remembered_ = 0;
  std::set<uint64_t> modes_;
  uint64_t records_ = 0;
  uint64_t unresolved_ = 0;
  uint64_t first_unresolved_ = 0;
};

}  // namespace

std::unique_ptr<Reader> MakeOpReader(const FileSet& set, Part part, const ReadContext& context,
                                     const Origin& origin) {
  return std::make_unique<OpReader>(set, part, context, origin);
}

}  // namespace trainrules::tfdbg
