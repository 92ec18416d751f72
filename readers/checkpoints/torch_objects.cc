#include "readers/checkpoints/torch_objects.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

namespace trainrules::checkpoints {
namespace {

using Type = Pickle::Type;
using Value = Pickle::Value;

constexpr int kMostDepth = 500;
constexpr size_t kMostNameBytes = 2048;

struct StorageType {
  std::string_view name;
  DType dtype;
  size_t element_bytes;
};

constexpr auto kStorageTypes = std::to_array<StorageType>({
    {"DoubleStorage", DType::kFloat64, 8},
    {"FloatStorage", DType::kFloat32, 4},
    {"HalfStorage", DType::kFloat16, 2},
    {"BFloat16Storage", DType::kBfloat16, 2},
    {"LongStorage", DType::kInt64, 8},
    {"IntStorage", DType::kInt32, 4},
    {"ShortStorage", DType::kInt16, 2},
    {"CharStorage", DType::kInt8, 1},
    {"ByteStorage", DType::kUint8, 1},
    {"BoolStorage", DType::kBool, 1},
    {"UntypedStorage", DType::kUint8, 1},
    {"ComplexDoubleStorage", DType::kNone, 16},
    {"ComplexFloatStorage", DType::kNone, 8},
    {"QInt32Storage", DType::kNone, 4},
    {"QInt8Storage", DType::kNone, 1},
    {"QUInt8Storage", DType::kNone, 1},
});

std::string_view LastPart(std::string_view global) { return global.substr(global.rfind('.') + 1); }

DType DTypeOfGlobal(std::string_view global) {
  for (const DTypeInfo& info : AllDTypes()) {
    if (info.size > 0 && info.name == LastPart(global)) return info.dtype;
  }
  return DType::kNone;
}

std::string WhyUnsupported(std::string_view function) {
  const auto has = [&](std::string_view word) { return function.find(word) != std::string::npos; };
  if (has("sparse")) return "is sparse";
  if (has("qtensor")) return "is quantized";
  if (has("meta")) return "is a meta tensor, with no values";
  return fmt::format("is of a kind that {:.80} builds", function);
}

class TreeWalker {
 public:
  TreeWalker(const Pickle& pickle, const BlobsByKey& blobs, std::endian order, Contents& contents)
      : pickle_(pickle),
        blobs_(blobs),
        order_(order),
        contents_(contents),
        seen_(pickle.nodes.size()) {}

  void Visit(Value value, const std::string& name, int depth) {
    if (value.type < Type::kContainer) return;
    if (depth > kMostDepth) {
      throw ReadError(fmt::format("the pickle is nested over {} deep", kMostDepth));
    }
    if (name.size() > kMostNameBytes) {
      throw ReadError(fmt::format("a name is over {} bytes long: {:.60}", kMostNameBytes, name));
    }
    CheckTensorCount(contents_.tensors.size() + contents_.unsupported.size() +
                     contents_.damaged.size());
    if (value.type == Type::kPersistentId) {
      contents_.unsupported.push_back({name, "is a storage outside any known kind of tensor"});
      return;
    }
    const Pickle::Node& node = pickle_.NodeOf(value);
    const std::string_view function = pickle_.TextOf(node.callable);
    if (function.starts_with("torch.") && LastPart(function).starts_with("_rebuild_")) {
      return Rebuild(LastPart(function), ItemsOf(node.arguments), name, depth);
    }
    // A tensor is listed under each of its names, but a container is entered only once: that
    // ends cycles, and keeps the work in proportion to the file.
    if (seen_[static_cast<size_t>(value.number)]) return;
    seen_[static_cast<size_t>(value.number)] = true;
    if (function.starts_with("numpy.")) return VisitNumpy(node, name, depth);

    for (size_t i = 0; i < node.items.size(); ++i) {
      if (node.items[i].type < Type::kContainer) continue;
      Visit(node.items[i], Below(name, std::to_string(i)), depth + 1);
    }
    for (size_t i = 0; i < node.entries.size(); ++i) {
      const auto& [key, item] = node.entries[i];
      if (item.type >= Type::kContainer) Visit(item, Below(name, KeyText(key, i)), depth + 1);
    }
    Visit(node.arguments, name, depth + 1);
    if (function == "collections.OrderedDict") {
      const auto& attributes = pickle_.NodeOf(node.state).entries;
      if (!attributes.empty() && pickle_.TextOf(attributes[0].first) == "_metadata") {
        contents_.has_state_dict = true;
      }
    }
    Visit(node.state, name, depth + 1);
  }

 private:
  std::span<const Value> ItemsOf(Value value) const { return pickle_.NodeOf(value).items; }

  std::string KeyText(Value key, size_t position) const {
    if (key.type == Type::kInteger) return std::to_string(key.number);
    const std::string_view text = pickle_.TextOf(key);
    return text.empty() ? fmt::format("#{}", position) : std::string(text);
  }

  // The tensors of a whole saved module get the names that its state dict would give them.
  static std::string Below(const std::string& name, const std::string& key) {
    if (key == "_modules" || key == "_parameters" || key == "_buffers") return name;
    return name.empty() ? key : name + "." + key;
  }

  // An array's elements are inside the pickle. Only floats could hide a fault.
  void VisitNumpy(const Pickle::Node& node, const std::string& name, int depth) {
    const std::string_view function = LastPart(pickle_.TextOf(node.callable));
    if (function != "_reconstruct" && function != "_frombuffer") return;
    const Value parts = function == "_reconstruct" ? node.state : node.arguments;
    const auto items = ItemsOf(parts);
    for (const Value part : items.first(std::min<size_t>(items.size(), 3))) {
      const auto dtype = ItemsOf(pickle_.NodeOf(part).arguments);
      if (pickle_.TextOf(pickle_.NodeOf(part).callable) == "numpy.dtype" && !dtype.empty() &&
          pickle_.TextOf(dtype[0]).starts_with('f')) {
        contents_.unsupported.push_back({name, "is a pickled NumPy array"});
      }
    }
    Visit(parts, name, depth + 1);
  }

  void Rebuild(std::string_view function, std::span<const Value> arguments, const std::string& name,
               int depth) {
    // A subclass, or a tensor with attributes: (function, type, arguments, state).
    if (function.starts_with("_rebuild_from_type") && arguments.size() >= 3) {
      function = LastPart(pickle_.TextOf(arguments[0]));
      arguments = ItemsOf(arguments[2]);
    }
    if (function.starts_with("_rebuild_parameter") && !arguments.empty()) {
      Visit(arguments[0], name, depth + 1);
    } else if (function == "_rebuild_tensor" || function == "_rebuild_tensor_v2" ||
               function == "_rebuild_tensor_v3") {
      AddTensor(arguments, /*has_dtype=*/function.ends_with('3'), name);
    } else {
      contents_.unsupported.push_back({name, WhyUnsupported(function)});
    }
  }

  bool ReadSizes(Value tuple, std::vector<int64_t>& sizes) const {
    if (tuple.type != Type::kContainer || ItemsOf(tuple).size() > kMostDimensions) return false;
    for (const Value item : ItemsOf(tuple)) {
      if (item.type != Type::kInteger || item.number < 0) return false;
      sizes.push_back(item.number);
    }
    return true;
  }

  // (storage, offset, shape, strides, requires_grad, hooks, dtype).
  void AddTensor(std::span<const Value> arguments, bool has_dtype, const std::string& name) {
    SavedTensor tensor{.name = name, .order = order_};
    std::optional<TorchStorage> storage;
    if (arguments.size() >= (has_dtype ? 7 : 4) && arguments[0].type == Type::kPersistentId) {
      storage = StorageOf(pickle_, pickle_.NodeOf(arguments[0]));
    }
    if (!storage || arguments[1].type != Type::kInteger ||
        static_cast<uint64_t>(arguments[1].number) > kMostElements ||
        !ReadSizes(arguments[2], tensor.shape) || !ReadSizes(arguments[3], tensor.strides) ||
        tensor.shape.size() != tensor.strides.size() || !CountElements(tensor.shape)) {
      contents_.damaged.push_back({name, "has an impossible storage, shape or strides"});
      return;
    }
    const std::string_view type = has_dtype ? pickle_.TextOf(arguments[6]) : storage->type;
    tensor.dtype = has_dtype ? DTypeOfGlobal(type) : storage->dtype;
    const auto blob = blobs_.find(storage->key);
    if (tensor.dtype == DType::kNone) {
      contents_.unsupported.push_back({name, fmt::format("has the type {:.80}", type)});
    } else if (storage->is_view) {
      contents_.unsupported.push_back({name, "is in a storage view from before PyTorch 0.4"});
    } else if (blob == blobs_.end()) {
      contents_.damaged.push_back({name, "is lost: its storage is not in the file"});
    } else {
      tensor.blob = blob->second;
      tensor.offset = static_cast<uint64_t>(arguments[1].number) * Describe(tensor.dtype).size;
      contents_.tensors.push_back(std::move(tensor));
    }
  }

  const Pickle& pickle_;
  const BlobsByKey& blobs_;
  std::endian order_;
  Contents& contents_;
  std::vector<bool> seen_;
};

// As Lightning, nanoGPT and Megatron name it, the surest first. A plain "step" often counts
// within an epoch.
std::optional<int64_t> SavedStep(const Pickle& pickle) {
  for (const std::string_view name : {"global_step", "iter_num", "iteration"}) {
    for (const auto& [key, value] : pickle.NodeOf(pickle.root).entries) {
      if (value.type == Type::kInteger && value.number >= 0 && pickle.TextOf(key) == name) {
        return value.number;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<TorchStorage> StorageOf(const Pickle& pickle, const Pickle::Node& persistent_id) {
  // ("storage", type, key, device, count[, view]).
  const std::vector<Value>& id = pickle.NodeOf(persistent_id.arguments).items;
  if (id.size() < 5 || pickle.TextOf(id[0]) != "storage" || id[4].type != Type::kInteger ||
      static_cast<uint64_t>(id[4].number) > kMostElements) {
    return std::nullopt;
  }
  TorchStorage storage{.key = pickle.TextOf(id[2]),
                       .type = pickle.TextOf(id[1]),
                       .is_view = id.size() > 5 && id[5].type != Type::kOpaque};
  const auto known = std::ranges::find(kStorageTypes, LastPart(storage.type), &StorageType::name);
  if (known != kStorageTypes.end()) {
    storage.dtype = known->dtype;
    storage.bytes = static_cast<uint64_t>(id[4].number) * known->element_bytes;
  }
  return storage;
}

void FindTensors(const Pickle& pickle, const BlobsByKey& blobs, std::endian order,
                 Contents& contents) {
  TreeWalker(pickle, blobs, order, contents).Visit(pickle.root, "", 0);
  contents.step = SavedStep(pickle);
}

}  // namespace trainrules::checkpoints
