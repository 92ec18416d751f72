// Training loops in miniature, to try the CUPTI library on. See docs/cupti.md.
//
//   loops starved STEPS     Each step waits for its batch for longer than the GPU then works.
//   loops saturated STEPS   The host launches ahead, and the GPU never waits.
//   loops tiny STEPS        The kernels are so short that launching them takes the time.
//
// It prints the time that CUDA events measured around each step's work, and then that of the loop.

#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int kNoGpu = 77;
constexpr int kThreads = 256;

struct Loop {
  const char* name;
  std::chrono::microseconds load_time;
  int kernels;  // In a step.
  int rounds;   // Of arithmetic in a kernel.
};

constexpr Loop kLoops[] = {{"starved", std::chrono::microseconds(30'000), 20, 60'000},
                           {"saturated", std::chrono::microseconds(0), 20, 60'000},
                           {"tiny", std::chrono::microseconds(0), 1000, 1}};

void Check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "loops: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

__global__ void Update(float* weights, int rounds) {
  float& weight = weights[blockIdx.x * blockDim.x + threadIdx.x];
  float value = weight;
  for (int i = 0; i < rounds; ++i) value = value * 0.999F + 0.001F;
  weight = value;
}

void CUDART_CB HoldStream(void* /*unused*/) {
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

void Train(const Loop& loop, int steps) {
  int blocks = 0;
  Check(cudaDeviceGetAttribute(&blocks, cudaDevAttrMultiProcessorCount, 0));
  blocks *= 2;
  const size_t bytes = sizeof(float) * blocks * kThreads;
  float* weights = nullptr;
  float* batch = nullptr;
  Check(cudaMalloc(&weights, bytes));
  Check(cudaMallocHost(&batch, bytes));
  std::vector<cudaEvent_t> events(2 * steps);
  for (cudaEvent_t& event : events) Check(cudaEventCreate(&event));
  // Loads the kernel, and lets the clocks rise.
  for (int i = 0; i < 200; ++i) Update<<<blocks, kThreads>>>(weights, loop.rounds);
  Check(cudaDeviceSynchronize());

  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < steps; ++step) {
    nvtxRangePushA(("step " + std::to_string(step)).c_str());
    nvtxRangePushA("dataloader");
    std::this_thread::sleep_for(loop.load_time);
    nvtxRangePop();

    // An idle GPU would wait between the events for the host's launches, and that is no work.
    if (loop.load_time.count() > 0) Check(cudaLaunchHostFunc(nullptr, HoldStream, nullptr));
    Check(cudaEventRecord(events[2 * step]));
    Check(cudaMemsetAsync(weights, 0, bytes));
    Check(cudaMemcpyAsync(weights, batch, bytes, cudaMemcpyHostToDevice));
    for (int i = 0; i < loop.kernels; ++i) Update<<<blocks, kThreads>>>(weights, loop.rounds);
    Check(cudaEventRecord(events[2 * step + 1]));
    if (loop.load_time.count() > 0) Check(cudaDeviceSynchronize());  // As loss.item() does.
    nvtxRangePop();
  }
  Check(cudaDeviceSynchronize());
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;

  for (int step = 0; step < steps; ++step) {
    float milliseconds = 0;
    Check(cudaEventElapsedTime(&milliseconds, events[2 * step], events[2 * step + 1]));
    std::printf("step %d kernels %d event_us %.1f\n", step, loop.kernels, 1000 * milliseconds);
  }
  std::printf("seconds %.6f\n", took.count());
}

}  // namespace

int main(int count, char** words) {
  const int steps = count == 3 ? std::atoi(words[2]) : 0;
  for (const Loop& loop : kLoops) {
    if (steps < 1 || steps > 1'000'000 || loop.name != std::string(words[1])) continue;
    if (const cudaError_t error = cudaSetDevice(0); error != cudaSuccess) {
      std::fprintf(stderr, "loops: there is no GPU to run on: %s\n", cudaGetErrorString(error));
      return kNoGpu;
    }
    Train(loop, steps);
    return 0;
  }
  std::fprintf(stderr, "Usage: loops starved|saturated|tiny STEPS, with 1 to 1000000 steps\n");
  return 2;
}
