#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <list>

#include "tests/support/events.h"
#include "tests/support/outside_program.h"
#include "tests/support/receiver.h"
#include "tests/support/watch_rig.h"

namespace trainrules::testing {
namespace {

// As docs/fleets.md sets it up.
TEST(ManyNodes, AlertmanagerGroupsTheAlertsOfAWatcherOnEach) {
  const TempDir dir;
  const std::string address = SilentPort().address();
  const std::string routes =
      "route: {receiver: nobody, group_by: [job, alertname]}\nreceivers: [{name: nobody}]\n";
  OutsideProgram server({"prometheus-alertmanager", "--config.file", dir.Write("am.yml", routes),
                         "--storage.path", dir.path() + "/am", "--web.listen-address", address,
                         "--cluster.listen-address="});
  server.AwaitOutput("Listening on");

  std::list<OutsideProgram> watchers;
  for (const std::string node : {"gpu-a", "gpu-b"}) {
    dir.Write(node + "/logs/rank_0/events.out.tfevents.1", ScalarFile("loss", {3, 2, NAN}));
    const std::string config = fmt::format(
        "job: exp7\nsources: [{{path: logs, run: {}}}]\noutputs: [alertmanager: 'http://{}']\n",
        node, address);
    watchers.emplace_back(
        std::vector<std::string>{RulesProgram(), "watch", dir.Write(node + "/watch.yaml", config)});
  }
  const auto groups = [&] {
    return Json::Parse(HttpGet("http://" + address + "/api/v2/alerts/groups").body);
  };
  ASSERT_TRUE(Eventually([&] { return groups().size() == 1 && groups()[0]["alerts"].size() == 2; }))
      << groups();
  const Json group = groups()[0];
  EXPECT_EQ(group["labels"]["job"], "exp7");
  std::vector<std::string> nodes;
  for (const Json& alert : group["alerts"].items()) nodes.push_back(alert["labels"]["run"].text());
  EXPECT_THAT(nodes, ::testing::UnorderedElementsAre("gpu-a", "gpu-b"));
}

}  // namespace
}  // namespace trainrules::testing
