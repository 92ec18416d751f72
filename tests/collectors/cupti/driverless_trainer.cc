// A trainer that has loaded the real libcupti and no driver.

#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>

#include <cstdlib>

int main() {
  if (dlopen(REAL_LIBCUPTI, RTLD_NOW) == nullptr) return 1;
  void* library = dlopen(std::getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
  if (library == nullptr) return 1;
  const auto initialise = reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"));
  for (int step = 0; step < 3; ++step) {
    nvtxRangePushA("step");
    if (initialise() != 1) return 1;
    nvtxRangePop();
  }
}
