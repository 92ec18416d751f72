#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "engine/eval/evaluation.h"
#include "model/alert.h"

namespace trainrules {

// Remembers the loss, learning rate and gradient norm around the moments that alerts refer to.
class ContextLog {
 public:
  void Offer(const Series& series, std::vector<Destination>& destinations);

  // Takes in the rows that have arrived. Now and then it forgets all that is not next to one of
  // the sequences that `list_needed` appends.
  void Advance(const std::function<void(std::vector<uint64_t>&)>& list_needed);

  // The readings at the alert's step if there are any, else the latest before it. They are those
  // of the first offender's worker where it logs them.
  std::vector<Reading> ReadingsFor(const Alert& alert, uint64_t sequence) const;

 private:
  struct Entry {
    uint64_t sequence = 0;
    const Series* series = nullptr;
    Point point;
  };

  // One role on one worker.
  struct Track {
    std::string_view role;
    std::string worker;
    const Series* series = nullptr;
    std::vector<Entry> entries;
  };

  static const Entry* Find(const Track& track, const Alert& alert, uint64_t sequence);

  std::vector<Track> tracks_;
  std::map<std::pair<std::string_view, std::string>, uint32_t> track_numbers_;
  std::vector<Row> inbox_;
  size_t since_trim_ = 0;
};

}  // namespace trainrules
