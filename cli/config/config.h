#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/config/yaml.h"
#include "engine/names.h"
#include "engine/rule.h"
#include "outputs/delivery/spec.h"
#include "readers/discovery.h"

namespace trainrules {

// The least severity that fails a run, or none if nothing does.
using FailOn = std::optional<Severity>;

// "info", "warning", "critical" or "never". Throws LanguageError.
FailOn ParseFailOn(const SourceText& text);

struct CollectorSource;

struct Config {
  std::vector<SourceSpec> sources;
  std::vector<std::shared_ptr<const CollectorSource>> collectors;  // The sources that are no files.
  NameTable names;
  std::vector<Rule> rules;
  std::optional<CaseSpec> damaged_input;  // Its severity and advice, unless it is switched off.
  FailOn fail_on = Severity::kWarning;
  std::vector<Waiver> waivers;
  std::vector<std::filesystem::path> baseline_paths;
  // Null until those are loaded (cli/baseline/loading.h). See model/baseline.h.
  std::shared_ptr<const Baseline> baseline;
  DeliveryConfig delivery;
  std::vector<LanguageError> warnings;
  size_t origin = 0;  // Of the whole file.
};

// Each throws LanguageError, which `origins` can describe, or UsageError. `more_packs` are added
// to the config's own.

// The default pack, with no sources.
Config DefaultConfig(Origins& origins, const std::vector<std::string>& more_packs = {});
// Paths are taken from the folder of `path`.
Config ParseConfig(const std::filesystem::path& path, std::string_view text, Origins& origins,
                   const std::vector<std::string>& more_packs = {});
Config LoadConfig(const std::filesystem::path& path, Origins& origins,
                  const std::vector<std::string>& more_packs = {});
// Reads a config's keys of a mapping that may have others too.
Config ReadConfig(const Yaml& yaml, const std::filesystem::path& folder, Origins& origins,
                  const std::vector<std::string>& more_packs = {});

}  // namespace trainrules
