#include "cli/config/flat_yaml.h"

#include <gmock/gmock.h>

#include "cli/config/builtins.h"

namespace trainrules::testing {
namespace {

// Each value with its key, and where an error in either would be shown.
void Spell(const Yaml& yaml, const Origins& origins, std::vector<std::string>& lines) {
  lines.push_back(std::to_string(static_cast<int>(yaml.kind)) + " " +
                  std::to_string(yaml.children.size()));
  for (const SourceText* text : {&yaml.key, &yaml.source}) {
    lines.push_back(origins.Describe(LanguageError(text->origin, 0, text->text)));
  }
  for (const Yaml& child : yaml.children) Spell(child, origins, lines);
}

TEST(FlatYaml, IsWhatParsingGivesForEachBuiltInFile) {
  ASSERT_EQ(FlattenedFiles().size(), EmbeddedFiles().size());
  for (const EmbeddedFile& file : FlattenedFiles()) EXPECT_NE(file.text, "") << file.path;
  for (const EmbeddedFile& file : EmbeddedFiles()) {
    const std::string path(file.path);
    Origins origins;
    std::vector<std::string> loaded;
    std::vector<std::string> parsed;
    Spell(LoadEmbedded(path, origins), origins, loaded);
    Spell(ParseYaml("rules/" + path, file.text, origins), origins, parsed);
    EXPECT_EQ(loaded, parsed) << path;
  }
}

}  // namespace
}  // namespace trainrules::testing
