// Feeds the rule engine a loss for each line of standard input, and prints the alerts.

#include <iostream>
#include <string>

#include "cli/config/config.h"
#include "engine/judge.h"

// The default pack runs beside this rule.
constexpr std::string_view kConfig = R"(
rules:
  - name: loss_too_high
    select: {collection: losses}
    when: value > 100
    message: "{name} is {value}"
)";

int main() try {
  trainrules::Origins origins;
  const trainrules::Config config = trainrules::ParseConfig("embedded.yaml", kConfig, origins);

  // A series must outlive the judge. Placing it finds its collections from its name.
  trainrules::Series loss;
  loss.name = "train/loss";
  config.names.Place(loss);

  trainrules::Judge judge(config.rules, "my-run");
  int64_t step = 0;
  for (std::string line; std::getline(std::cin, line); ++step) {
    const trainrules::Sample sample{.series = &loss, .step = step, .value = std::stod(line)};
    judge.Feed({&sample, 1});
  }

  const trainrules::Judgement judgement = judge.Finish();
  for (const trainrules::Alert& alert : judgement.alerts) {
    std::cout << alert.rule << " at step " << alert.step << ": " << alert.message << "\n";
  }
  return judgement.alerts.empty() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "judge_losses: " << error.what() << "\n";
  return 2;
}
