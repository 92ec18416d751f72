// A trainer on the fake GPU, with real NVTX. It plays the scene that its argument names, and exits
// with status 0 if all that it waited for came.

#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "tests/collectors/cupti/fake_gpu.h"

namespace trainrules::fake_gpu {
namespace {

constexpr const char* kGemm = "_ZN4blas4gemmIfEEvPT_";
constexpr uint64_t kForever = 1'000'000'000'000;

void Require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "trainer: expected %s\n", what);
  std::_Exit(1);
}

// As the driver does in cuInit.
void InitialiseCuda() {
  void* library = dlopen(std::getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
  Require(library != nullptr, "the library to load");
  const auto initialise = reinterpret_cast<int (*)()>(dlsym(library, "InitializeInjection"));
  Require(initialise() == 1 && initialise() == 1, "InitializeInjection to return 1");
  dlclose(library);
}

size_t CountInLog(const std::string& text) {
  size_t count = 0;
  std::error_code ignored;
  for (const auto& file :
       std::filesystem::directory_iterator(std::getenv("TRAINRULES_CUPTI_DIR"), ignored)) {
    std::ifstream log(file.path());
    for (std::string line; std::getline(log, line);) count += line.find(text) != std::string::npos;
  }
  return count;
}

// The test gives up if it takes too long.
void Until(
    const std::function<bool()>& is_over, const std::function<void()>& meanwhile = [] {}) {
  while (!is_over()) {
    meanwhile();
    usleep(2000);
  }
}

void AwaitLog(const std::string& text, size_t count = 1) {
  Until([&] { return CountInLog(text) >= count; });
}

void AwaitHeartbeats(size_t more) { AwaitLog("heartbeat", CountInLog("heartbeat") + more); }

class Range {
 public:
  explicit Range(const std::string& name) { nvtxRangePushA(name.c_str()); }
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range() { nvtxRangePop(); }
};

void Compute(uint64_t time) {
  Run({.name = kGemm, .length = time});
  Synchronise();
}

void Steps(
    int first, int end, const std::function<void()>& body = [] { Compute(1000); }) {
  for (int step = first; step < end; ++step) {
    const Range range("step " + std::to_string(step));
    body();
  }
}

void Load(uint64_t time) {
  const Range range("dataloader");
  Wait(time);
}

void EveryKindOfWork() {
  Steps(0, 4, [] {
    Load(2000);
    Run({.job = Job::kCopyToDevice, .length = 500});
    Synchronise();
    Run({.name = kGemm, .length = 4000});
    Run({.name = "relu", .length = 5});
    Run({.name = "add", .length = 3000, .stream = 1});
    Run({.name = "ncclDevKernel_AllReduce", .length = 5005, .stream = 2});
    Run({.name = kGemm, .length = 700, .device = 1});
    Synchronise();
    for (const Job job : {Job::kFill, Job::kCopyToHost, Job::kCopyToPeer})
      Run({.job = job, .length = 100});
    Run({.job = Job::kHostCopy, .length = 2195});
    Synchronise();
  });
}

// Step N launches N + 1 kernels from another thread, as autograd does, and never waits for them.
void HostAhead() {
  int kernels = 0;
  Steps(0, 12, [&] {
    Load(10);
    ++kernels;
    std::thread([&] {
      for (int i = 0; i < kernels; ++i) Run({.name = kGemm, .length = 1000});
    }).join();
  });
  AwaitHeartbeats(2);
  Require(CountInLog(R"("step")") == 0, "no step while its kernels have not run");
  Synchronise();
  AwaitLog(R"("step":11)");
}

void EveryKindOfMark() {
  const auto in_range = [](const char* name) {
    const Range range(name);
    Compute(1000);
  };
  in_range("step");
  in_range("Train Step");
  in_range("ProfilerStep#10");
  for (const char* name :
       {"steps", "step 12 forward", "Optimizer.step#SGD.step", "step 99999999999999999999"}) {
    in_range(name);
  }
  in_range("iter_11/500");
  {
    const Range outer("iteration20");
    in_range("step");
    nvtxMarkA("step 99");
    Compute(1000);
  }
  Compute(1000);
  nvtxMarkW(L"step 30");

  const nvtxRangeId_t range = nvtxRangeStartA("step=40");
  Compute(1000);
  std::thread([&] { nvtxRangeEnd(range); }).join();

  nvtxDomainHandle_t domain = nvtxDomainCreateA("mine");
  nvtxEventAttributes_t event{.version = NVTX_VERSION, .size = sizeof event};
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain, "training_step");
  event.payloadType = NVTX_PAYLOAD_TYPE_INT64;
  event.payload.llValue = 50;
  nvtxRangePushA("forward");
  nvtxDomainRangePushEx(domain, &event);
  Compute(1000);
  nvtxRangePop();  // Of the other domain.
  Compute(1000);
  nvtxDomainRangePop(domain);
  Require(nvtxRangePop() < 0, "an error for a pop without a push");
  nvtxMarkA(nullptr);
  in_range("step");
}

void Unmarked() {
  Until([] { return CountInLog(R"("type":"step")") >= CountInLog("warm_up") + 4; },
        [] { Run({.name = kGemm, .length = 1000, .then_wait = 4000}); });
}

// The GPU is always busy, and the host a few steps ahead of it.
void Rests() {
  Run({.name = kGemm, .length = 2700});
  int step = 0;
  const auto train = [&] {
    Steps(step, step + 1, [] {
      for (int i = 0; i < 2; ++i) Run({.name = kGemm, .length = 500, .then_wait = 500});
    });
    ++step;
  };
  for (size_t window = 1; window <= 4; ++window) {
    Until([] { return !IsTracing(); }, train);
    Until([&] { return CountInLog(R"("kernels":[[)") >= window && IsTracing(); }, train);
  }
  Synchronise();
}

void Drops() {
  Steps(0, 4);
  AwaitLog(R"("step":3)");
  Steps(4, 5, [] {
    Compute(1000);
    Drop(7);
    AwaitLog(R"("dropped_records":7)");
  });
  Steps(5, 8);
}

// Each thread has a buffer, which a kernel that never ends keeps from coming back.
void ManyBuffers() {
  std::atomic<int> launched = 0;
  std::atomic<bool> is_over = false;
  std::vector<std::jthread> threads(300);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      Run({.name = kGemm, .length = 1000});
      ++launched;
      is_over.wait(false);
    });
  }
  Until([&] { return launched == 300; });
  AwaitHeartbeats(3);
  std::printf("%s 256 buffers\n", LentBuffers() > 256 ? "over" : "at most");
  is_over = true;
  is_over.notify_all();
  Synchronise();
}

void ManyNames() {
  std::vector<std::string> names = {"quote\" back\\slash \n \xff é"};
  for (int i = 0; i < 20'100; ++i) names.push_back("kernel_" + std::to_string(i));
  for (const std::string& name : names) {
    Run({.name = name.c_str(), .length = 1, .then_wait = 1});
    if (&name == names.data()) AwaitLog(R"("records":1,)");
  }
  AwaitLog(R"("records":20101)");
}

void Hangs() {
  Steps(0, 4);
  AwaitLog(R"("step":3)");
  Steps(4, 6, [] { Run({.name = kGemm, .length = kForever}); });
  AwaitHeartbeats(3);
}

// As a data loader forks its workers, while another thread marks.
void Forks() {
  std::atomic<bool> is_over = false;
  std::thread marker([&] {
    while (!is_over) const Range range("data");
  });
  for (int step = 0; step < 10; ++step) {
    Steps(step, step + 1);
    const pid_t child = fork();
    if (child == 0) {
      Steps(100, 103, [] { const Range range("data"); });
      InitialiseCuda();
      std::exit(7);
    }
    int status = 0;
    Require(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 7, "the child to exit");
  }
  is_over = true;
  marker.join();
}

void TakenOver() {
  Steps(0, 4);
  AwaitLog(R"("step":3)");
  TakeOver();
  Until([] { return CountInLog("notice") > 0; },
        [step = 4]() mutable {
          Steps(step, step + 1);
          ++step;
        });
  Require(IsTracing(), "the other profiler's tracing to go on");
  std::printf("%s\n", IsSubscribed() ? "subscribed" : "unsubscribed");
}

void FillsTheDisk() {
  const rlimit limit{2000, 2000};
  setrlimit(RLIMIT_FSIZE, &limit);
  Steps(0, 40);
  Until([] { return !IsTracing() && !IsSubscribed(); });
  Steps(40, 50);
}

const std::map<std::string, std::function<void()>> kScenes = {
    {"every-kind-of-work", EveryKindOfWork},
    {"every-kind-of-mark", EveryKindOfMark},
    {"host-ahead", HostAhead},
    {"saturated", [] { Steps(0, 20); }},
    {"starved",
     [] {
       Steps(0, 20, [] {
         Load(3000);
         Compute(1000);
       });
     }},
    {"small-kernels",
     [] {
       Steps(0, 20, [] {
         for (int i = 0; i < 100; ++i) Run({.name = "tiny", .length = 2, .then_wait = 10});
       });
     }},
    {"unmarked", Unmarked},
    {"rests", Rests},
    {"drops", Drops},
    {"many-buffers", ManyBuffers},
    {"many-names", ManyNames},
    {"hangs", Hangs},
    {"forks", Forks},
    {"taken-over", TakenOver},
    {"fills-the-disk", FillsTheDisk},
    {"is-left-alone",
     [] {
       Steps(0, 4);
       Until([] { return !IsTracing() && !IsSubscribed(); });
     }},
    {"cupti-freezes",
     [] {
       Steps(0, 4);
       AwaitLog(R"("step":3)");
       Freeze();
     }},
    {"dies",
     [] {
       Steps(0, 4);
       AwaitLog(R"("step":3)");
       std::_Exit(0);
     }},
};

}  // namespace
}  // namespace trainrules::fake_gpu

int main(int count, char** words) {
  namespace fake_gpu = trainrules::fake_gpu;
  fake_gpu::Require(count == 2 && fake_gpu::kScenes.contains(words[1]), "the name of a scene");
  fake_gpu::InitialiseCuda();
  fake_gpu::kScenes.find(words[1])->second();
}
