#include "bench/timing.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <stdexcept>

namespace trainrules::bench {
namespace {

double Seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

Timing TimeCommand(std::vector<std::string> words, const std::string& output) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);

  const auto start = std::chrono::steady_clock::now();
  // Not posix_spawn, whose child would inherit this process's peak memory as its own.
  const pid_t child = fork();
  if (child == 0) {
    if (!output.empty())
      dup2(open(output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0644), STDOUT_FILENO);
    execvp(argv[0], argv.data());
    _exit(127);
  }
  int status = 0;
  rusage usage{};
  if (child < 0 || wait4(child, &status, 0, &usage) != child || !WIFEXITED(status)) {
    throw std::runtime_error(words[0] + " did not run to its end");
  }
  return {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(),
          Seconds(usage.ru_utime) + Seconds(usage.ru_stime),
          static_cast<double>(usage.ru_maxrss) * 1024 / 1e6, WEXITSTATUS(status)};
}

Timing Median(std::vector<Timing> timings) {
  std::ranges::sort(timings, {}, &Timing::seconds);
  Timing median = timings[timings.size() / 2];
  median.peak_megabytes = std::ranges::max(timings, {}, &Timing::peak_megabytes).peak_megabytes;
  return median;
}

double Megabytes(pid_t pid, const std::string& key) {
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  for (std::string word; status >> word;) {
    if (double kilobytes = 0; word == key && status >> kilobytes) return kilobytes * 1024 / 1e6;
  }
  throw std::runtime_error("the watcher has ended");
}

double CpuSeconds(pid_t pid) {
  clockid_t clock{};
  timespec time{};
  if (::clock_getcpuclockid(pid, &clock) != 0 || ::clock_gettime(clock, &time) != 0) {
    throw std::runtime_error("the watcher has ended");
  }
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

bool Target(const std::string& target, bool met) {
  fmt::print("  target {}: {}\n", target, met ? "met" : "NOT MET");
  return met;
}

}  // namespace trainrules::bench
