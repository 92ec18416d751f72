#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "cli/config/builtins.h"
#include "cli/config/config.h"
#include "cli/config/rule_reader.h"

namespace trainrules {

// Works out the rules in force: those of the packs, as the config's own list changes them. All
// members throw LanguageError.
class RuleSet {
 public:
  RuleSet(Config& config, Origins& origins);

  // A built-in pack's name, or the path of a YAML file from `folder`.
  void AddPack(const SourceText& name, const std::filesystem::path& folder);
  // Those that a file lists.
  void AddPacks(const Yaml& file, const std::filesystem::path& folder);
  // The config's own `collections` and `rules`.
  void AddOwn(const Yaml& file) { AddEntries(file, /*of_pack=*/false); }
  // Puts the result into the config.
  void Compile();

 private:
  void AddPackFile(const SourceText& name, const std::filesystem::path& path);
  void AddEntries(const Yaml& file, bool of_pack);
  void AddEntry(const Yaml& entry, bool of_pack, std::set<std::string>& named);
  void AddBuiltin(const std::string& name);
  RuleSpec Used(const Yaml& entry, const Yaml& use);
  std::vector<std::string> KnownNames() const;

  Config& config_;
  Origins& origins_;
  std::vector<Pack> packs_;
  RuleReader reader_;
  std::vector<RuleSpec> specs_;
  std::map<std::string, RuleSpec> of_pack_files_;  // As they set them, switched on or not.
  std::set<std::string> switched_off_;
  std::set<std::string> added_packs_;
  int pack_files_ = 0;
};

}  // namespace trainrules
