#include "readers/tfprof/profile_proto.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "readers/io/storage.h"
#include "readers/python/code_owner.h"
#include "readers/tfprof/wire.h"

namespace trainrules::tfprof {
namespace {

namespace profile {
constexpr uint32_t kNodes = 1;
constexpr uint32_t kSteps = 3;
constexpr uint32_t kStrings = 4;
}  // namespace profile

namespace node {
constexpr uint32_t kName = 1;
constexpr uint32_t kShape = 4;
constexpr uint32_t kKinds = 5;
constexpr uint32_t kDevice = 6;
constexpr uint32_t kFloatOps = 8;
constexpr uint32_t kType = 9;
constexpr uint32_t kTrace = 10;
constexpr uint32_t kAttributes = 11;
constexpr uint32_t kExecutions = 12;
constexpr uint32_t kId = 13;
}  // namespace node

namespace execution {
constexpr uint32_t kOnAccelerators = 4;
constexpr uint32_t kOnHost = 5;
constexpr uint32_t kMemory = 7;
constexpr uint32_t kRequestedBytes = 6;
}  // namespace execution

namespace frame {
constexpr uint32_t kLine = 2;
constexpr uint32_t kFile = 6;
constexpr uint32_t kFunction = 7;
}  // namespace frame

constexpr uint32_t kItems = 1;  // The only field of CodeDef, ExecTime and Tuple.
constexpr uint32_t kAttributeText = 2;

class Strings {
 public:
  struct Entry {
    std::string_view text;
    python::Owner owner = python::Owner::kFramework;  // If it is a path.
  };

  explicit Strings(std::string_view bytes) {
    constexpr size_t kLongest = 1000;
    EachBytes(bytes, profile::kStrings, [this](std::string_view entry) {
      const std::string_view text = BytesOf(entry, kValue).substr(0, kLongest);
      entries_[NumberOf(entry, kKey)] = {text, python::OwnerOf(text)};
    });
  }

  bool has_lacked_any() const { return has_lacked_any_; }

  Entry operator[](int64_t id) {
    const auto found = entries_.find(id);
    has_lacked_any_ = has_lacked_any_ || (found == entries_.end() && id != 0);
    return found == entries_.end() ? Entry() : found->second;
  }

 private:
  std::unordered_map<int64_t, Entry> entries_;
  bool has_lacked_any_ = false;
};

std::vector<std::string> UserStack(std::string_view trace, Strings& strings) {
  constexpr size_t kMostFrames = 64;
  python::Owner best = python::Owner::kLibrary;
  std::vector<std::string> stack;
  EachBytes(trace, kItems, [&](std::string_view one) {
    const auto [path, owner] = strings[NumberOf(one, frame::kFile)];
    if (owner < best) stack.clear();
    best = std::min(best, owner);
    if (owner != best) return;
    if (stack.size() == kMostFrames) stack.erase(stack.begin());
    stack.push_back(fmt::format("{}:{}:{}", path.substr(path.find_last_of("/\\") + 1),
                                NumberOf(one, frame::kLine),
                                strings[NumberOf(one, frame::kFunction)].text));
  });
  return stack;
}

void AddExecution(int64_t step, const std::string& name, std::string_view bytes, Capture& capture) {
  bool ran = false;
  for (const uint32_t field : {execution::kOnHost, execution::kOnAccelerators}) {
    EachBytes(bytes, field, [&](std::string_view entry) {
      EachBytes(BytesOf(entry, kValue), kItems, [&](std::string_view tuple) {
        const std::vector<int64_t> times = NumbersOf(tuple, kItems);
        if (times.size() != 2) return;
        ran = capture.AddRun(step, name, BytesOf(entry, kKey), times[0], times[1]) || ran;
      });
    });
  }
  if (!ran) return;
  EachBytes(bytes, execution::kMemory, [&](std::string_view memory) {
    capture.steps[step][name].bytes +=
        static_cast<double>(NumberOf(memory, execution::kRequestedBytes));
  });
}

}  // namespace

// A map's entry, whose value is a node with a name, a type and the entry's key as its id.
bool StartsLikeProfileProto(std::string_view head) {
  if (!head.starts_with(static_cast<char>(tfevents::Bytes(profile::kNodes)))) return false;
  try {
    auto message = tfevents::Message(head);
    message.next();
    const std::string_view entry = tfevents::TakeBytes(message);
    const std::string_view first = BytesOf(entry, kValue);
    return !BytesOf(first, node::kName).empty() && !BytesOf(first, node::kType).empty() &&
           NumberOf(first, node::kId) == NumberOf(entry, kKey);
  } catch (const protozero::exception&) {
    return false;
  }
}

std::optional<std::set<int64_t>> StepsInProfileProto(std::string_view bytes) {
  const std::vector<int64_t> steps = NumbersOf(bytes, profile::kSteps);
  if (steps.empty() && BytesOf(bytes, profile::kStrings).empty()) return std::nullopt;
  return std::set(steps.begin(), steps.end());
}

Capture ParseProfileProto(std::string_view bytes) {
  constexpr size_t kMostStackBytes = size_t{1} << 30;
  size_t stack_bytes = 0;  // Short references can stand for long names.
  Strings strings(bytes);
  Capture capture;
  EachBytes(bytes, profile::kNodes, [&](std::string_view entry) {
    const std::string_view one = BytesOf(entry, kValue);
    const std::string name(BytesOf(one, node::kName));
    // Placeholders and an optimizer's slots have shapes too.
    bool is_trainable = false;
    EachBytes(one, node::kKinds, [&](std::string_view kind) {
      is_trainable = is_trainable || kind == "_trainable_variables";
    });
    capture.nodes[name] = {
        std::string(BytesOf(one, node::kType)),
        std::string(BytesOf(one, node::kDevice)),
        std::string(BytesOf(ValueAt(one, node::kAttributes, "data_format"), kAttributeText)),
        is_trainable ? ElementCount(NumbersOf(one, node::kShape)) : 0,
        static_cast<double>(NumberOf(one, node::kFloatOps)),
        UserStack(BytesOf(one, node::kTrace), strings)};
    for (const std::string& frame : capture.nodes[name].stack) stack_bytes += frame.size();
    if (stack_bytes > kMostStackBytes) throw ReadError("its stacks take over 1 GiB");
    EachBytes(one, node::kExecutions, [&](std::string_view step) {
      AddExecution(NumberOf(step, kKey), name, BytesOf(step, kValue), capture);
    });
  });
  // The nodes come first, then the steps, and then the strings.
  capture.may_lack_parts = !StepsInProfileProto(bytes) || strings.has_lacked_any();
  return capture;
}

}  // namespace trainrules::tfprof
