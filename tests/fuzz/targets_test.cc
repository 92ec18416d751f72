#include "tests/fuzz/targets.h"

#include <gmock/gmock.h>

#include <random>

#include "outputs/terminal.h"

namespace trainrules::testing {
namespace {

std::string Mutated(std::string input, std::mt19937_64& random) {
  for (uint64_t edits = 1 + random() % 3; edits > 0 && !input.empty(); --edits) {
    const size_t at = random() % input.size();
    const size_t length = 1 + random() % 8;
    const uint64_t kind = random() % 8;
    if (kind == 0) {
      input.resize(at);
    } else if (kind == 1) {
      input.erase(at, length);
    } else if (kind == 2) {
      input.insert(at, input.substr(random() % input.size(), length));
    } else if (kind == 3) {
      input.replace(at, length, length, '\xFF');
    } else {
      input[at] = static_cast<char>(input[at] ^ (1 << random() % 8));
    }
  }
  return input;
}

TEST(FuzzTargets, EverySeedReachesItsParserAndAnEmptyInputGivesNothing) {
  for (const FuzzTarget& target : FuzzTargets()) {
    for (const std::string& seed : target.seeds) EXPECT_TRUE(target.run(seed)) << Printable(seed);
    if (target.name != "config") {
      EXPECT_FALSE(target.run("")) << target.name;
    }
  }
}

TEST(FuzzTargets, MutatedSeedsGiveNoFinding) {
  std::mt19937_64 random(1);
  for (const FuzzTarget& target : FuzzTargets()) {
    for (size_t i = 0; i < 100; ++i) {
      const std::string input = Mutated(target.seeds[i % target.seeds.size()], random);
      EXPECT_NO_THROW(target.run(input)) << target.name << ": " << Printable(input);
    }
  }
}

}  // namespace
}  // namespace trainrules::testing
