#pragma once

#include <string>
#include <vector>

#include "collectors/nvml/library.h"

namespace trainrules::nvml {

struct Instance {
  Device handle = nullptr;
  uint32_t id = 0;
  std::string uuid;
};

struct Gpu {
  Device handle = nullptr;  // Null for one that was already lost.
  std::string index;        // As nvidia-smi counts.
  std::string uuid;
  bool is_partitioned = false;
  std::vector<Instance> instances;  // Of MIG.
};

// Those that this user may read. Throws Unavailable.
std::vector<Gpu> ListGpus(const Library& library);

// What `names` leave of the GPUs and their instances. A name is an index or the start of a UUID.
std::vector<Gpu> Chosen(const std::vector<Gpu>& gpus, const std::vector<std::string>& names);

}  // namespace trainrules::nvml
