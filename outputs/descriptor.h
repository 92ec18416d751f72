#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace trainrules {

// Throws std::system_error, whose text is `what` and the cause.
[[noreturn]] void FailWithErrno(const std::string& what);

// Owns a file descriptor. What fails throws std::system_error, without the path, since that may
// have come from a secret.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  // With O_CREAT, it creates the folders on the way too.
  static Descriptor Open(const std::filesystem::path& path, int flags);

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

  void Write(std::string_view bytes) const;
  // Does nothing for a pipe or a terminal.
  void Sync() const;
  // Refuses more than 64 KiB.
  std::string ReadSmall() const;

 private:
  int number_;
};

}  // namespace trainrules
