#include "model/alert.h"

#include <array>

namespace trainrules {
namespace {

constexpr std::array<std::string_view, 3> kSeverities = {"info", "warning", "critical"};

}  // namespace

std::span<const std::string_view> SeverityNames() { return kSeverities; }

std::string_view NameOf(Severity severity) { return kSeverities.at(static_cast<size_t>(severity)); }

std::string AlertId(std::string_view run, std::string_view rule, uint64_t restart,
                    uint64_t episode) {
  const std::string key = std::string(run) + '\0' + std::string(rule) + '\0' +
                          std::to_string(restart) + '\0' + std::to_string(episode);
  // FNV-1a. Receivers de-duplicate by id, so this may never change.
  uint64_t hash = 0xCBF29CE484222325ULL;
  for (const char byte : key) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001B3ULL;

  std::string id(16, '0');
  for (auto digit = id.rbegin(); digit != id.rend(); ++digit, hash >>= 4) {
    *digit = "0123456789abcdef"[hash & 15];
  }
  return id;
}

}  // namespace trainrules
