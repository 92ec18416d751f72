#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "engine/eval/row.h"
#include "engine/language/program.h"

namespace trainrules {

// Numbers series so that those which may be compared across the given scopes share a number.
class PeerGroups {
 public:
  explicit PeerGroups(std::vector<Scope> scopes) : scopes_(std::move(scopes)) {}

  uint32_t GroupOf(const Series& series);

 private:
  std::vector<Scope> scopes_;
  std::map<std::pair<SeriesKey, Mode>, uint32_t> groups_;
};

// An aggregate over the peers of each row at its step.
class Across {
 public:
  explicit Across(const Node& node) : node_(node), peers_({node.scope}) {}

  void AddMember(const Series& series) { groups_.push_back(peers_.GroupOf(series)); }
  // The rows hold whole steps, as a Gate releases them.
  void Run(std::span<const Row> rows, const double* input, double* output);

 private:
  void RunStep(std::span<const Row> rows, const double* input, double* output);
  void RunGroup(std::span<const double> values, double* output);

  Node node_;
  PeerGroups peers_;
  std::vector<uint32_t> groups_;  // By member.
  std::vector<double> scratch_;
};

}  // namespace trainrules
