#include "bench/peers.h"

#include "tests/support/harness.h"

namespace trainrules::bench {

Timing TimePeer(const std::string& peer, const std::filesystem::path& folder,
                std::optional<double> expected) {
  const std::string output = folder.string() + "." + peer + ".json";
  Timing timing = TimeCommand({testing::ProjectPath("bench/peers/run.sh"), peer, folder}, output);
  if (timing.exit_code != 0) throw std::runtime_error(peer + " failed; --no-peers leaves it out");
  const testing::Json result = testing::Json::Parse(testing::ReadFile(output));
  if (expected && result["found"].number() != *expected) {
    throw std::runtime_error(peer + " did not find what was planted: see " + output);
  }
  timing.seconds = result["seconds"].number();
  timing.cpu_seconds = result["cpu_seconds"].number();
  return timing;
}

}  // namespace trainrules::bench
