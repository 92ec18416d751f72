#include "readers/s3/credential_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <vector>

#include "model/text.h"
#include "readers/follow/file_stamp.h"
#include "readers/remote/retry.h"

namespace trainrules::s3 {
namespace {

// It may ask a person for a second factor.
constexpr double kLongestSeconds = 120;
constexpr size_t kLongestOutput = 1 << 20;

std::vector<std::string> SplitWords(std::string_view command) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = 0;
  for (size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (quote == 0 && IsSpace(c)) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    const char next = i + 1 < command.size() ? command[i + 1] : '\0';
    if (c == '\\' && next != 0 && (quote == 0 || (quote == '"' && (next == '"' || next == c)))) {
      words.back() += command[++i];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  return words;
}

// Returns an errno.
int Spawn(std::vector<std::string> words, int out, pid_t& pid) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, out, STDOUT_FILENO);
  // A watcher's threads block signals, which the process would inherit.
  sigset_t none;
  ::sigemptyset(&none);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &none);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error =
      ::posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  return error;
}

// Returns false if it takes too long, or says too much.
bool ReadToEnd(int descriptor, std::string& output) {
  const double deadline = SteadySeconds() + kLongestSeconds;
  std::array<char, 4096> block{};
  while (SteadySeconds() < deadline && output.size() <= kLongestOutput) {
    pollfd readable{.fd = descriptor, .events = POLLIN};
    if (::poll(&readable, 1, 1000) <= 0) continue;
    const ssize_t count = ::read(descriptor, block.data(), block.size());
    if (count <= 0) return count == 0;
    output.append(block.data(), count);
  }
  return false;
}

}  // namespace

std::string OutputOfProcess(const std::string& command, const std::string& origin) {
  const auto cannot_start = [&](int error) {
    FailForGood(fmt::format("{} cannot start: {}", origin, std::generic_category().message(error)));
  };
  std::array<int, 2> pipe{};
  if (::pipe2(pipe.data(), O_CLOEXEC) != 0) cannot_start(errno);
  pid_t pid = 0;
  const int error = Spawn(SplitWords(command), pipe[1], pid);
  ::close(pipe[1]);
  std::string output;
  const bool has_ended = error == 0 && ReadToEnd(pipe[0], output);
  ::close(pipe[0]);
  if (error != 0) cannot_start(error);
  if (!has_ended) ::kill(pid, SIGKILL);
  int status = 0;
  ::waitpid(pid, &status, 0);
  if (!has_ended) FailForGood(origin + " did not end within 2 minutes and 1 MiB of output");
  if (status != 0) {
    FailForGood(fmt::format("{} failed with exit status {}", origin,
                            WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status)));
  }
  return output;
}

}  // namespace trainrules::s3
