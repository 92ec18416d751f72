#include "cli/causes_first.h"

#include <algorithm>
#include <map>

namespace trainrules {

std::vector<const Alert*> CausesFirst(std::span<const Alert> alerts) {
  std::map<std::string_view, const Alert*> waiting;
  for (const Alert& alert : alerts) waiting[alert.id] = &alert;
  std::vector<const Alert*> ordered;
  for (const Alert& alert : alerts) {
    const auto known = static_cast<std::ptrdiff_t>(ordered.size());
    for (auto next = waiting.extract(alert.id); !next.empty();
         next = waiting.extract(ordered.back()->caused_by)) {
      ordered.push_back(next.mapped());
    }
    std::reverse(ordered.begin() + known, ordered.end());
  }
  return ordered;
}

}  // namespace trainrules
