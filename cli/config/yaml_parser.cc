#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "cli/config/yaml.h"
#include "readers/text/encoding.h"

namespace trainrules {
namespace {

constexpr std::string_view kTooDeep = "the config is nested over 32 deep";

std::string WithUnixLineEndings(std::string_view text) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && i + 1 < text.size() && text[i + 1] == '\n') continue;
    result += text[i] == '\r' ? '\n' : text[i];
  }
  return result;
}

// Returns what to try, and moves `mark` to the cause where the parser stopped after it.
std::string ExplainSyntaxError(std::string_view text, YAML::Mark& mark) {
  const size_t offset = std::min(static_cast<size_t>(std::max(mark.pos, 0)), text.size());
  const size_t start = text.substr(0, offset).rfind('\n') + 1;
  const std::string_view line = text.substr(start, text.find('\n', offset) - start);
  const size_t tab = line.substr(0, line.find_first_not_of(" \t")).find('\t');
  if (tab != std::string_view::npos) {
    mark.pos = static_cast<int>(start + tab);
    return "indent with spaces, not tabs";
  }
  if (const size_t space = text.find("\xC2\xA0"); space != std::string_view::npos) {
    mark.pos = static_cast<int>(space);
    return "this is a no-break space, as web pages have; retype it as a plain one";
  }
  if (const size_t fence = text.find("```"); fence != std::string_view::npos) {
    mark.pos = static_cast<int>(fence);
    return "remove the Markdown fence around the config";
  }
  if (line.find('\\') != std::string_view::npos)
    return "put text with backslashes in single quotes";
  return "check the indentation and brackets, and put text that starts with * or { or holds ': ' "
         "in quotes";
}

// At a comma outside any brackets, yaml-cpp finds empty documents for ever.
class ProgressGuard : public YAML::EventHandler {
 public:
  static void Check(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    for (ProgressGuard guard; parser.HandleNextDocument(guard);) {
    }
  }

 private:
  using Mark = const YAML::Mark&;
  using Text = const std::string&;

  void OnDocumentStart(Mark mark) override {
    if (mark.pos == last_start_) throw YAML::Exception(mark, "this belongs to no list or mapping");
    last_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

  int last_start_ = -1;
};

class Converter {
 public:
  Converter(size_t file, Origins& origins) : file_(file), origins_(origins) {}

  [[noreturn]] void Fail(const YAML::Mark& mark, const std::string& message,
                         std::string hint = "") {
    throw LanguageError(At(mark).origin, 0, message, std::move(hint));
  }

  // `fallback` is the place to blame for a null, which has none of its own.
  Yaml Convert(const YAML::Node& node, const YAML::Mark& fallback, int depth) {
    // Aliases can make a small file stand for a huge or endless tree.
    constexpr int kDeepest = 32;
    constexpr size_t kLargest = 8 << 20;
    size_ += 32 + (node.IsScalar() ? node.Scalar().size() : 0);
    if (depth > kDeepest) Fail(fallback, std::string(kTooDeep));
    if (size_ > kLargest) Fail(fallback, "the config's aliases expand to over 8 MiB");
    if (node.Tag().starts_with('!') && node.Tag() != "!") {
      Fail(node.Mark(), "'!' starts a tag in YAML", "in a condition, write 'not'");
    }
    if (node.IsNull()) return {Yaml::Kind::kNull, At(fallback)};
    if (node.IsScalar()) return {Yaml::Kind::kScalar, At(node.Mark(), node.Scalar())};

    Yaml result{node.IsMap() ? Yaml::Kind::kMap : Yaml::Kind::kList, At(node.Mark())};
    if (node.IsMap()) {
      ConvertEntries(node, depth, result);
      return result;
    }
    for (const YAML::Node& item : node)
      result.children.push_back(Convert(item, node.Mark(), depth + 1));
    return result;
  }

 private:
  SourceText At(const YAML::Mark& mark, std::string value = "") {
    return origins_.Add(file_, static_cast<size_t>(std::max(mark.pos, 0)), std::move(value));
  }

  void ConvertEntries(const YAML::Node& map, int depth, Yaml& result) {
    std::set<std::string> keys;
    Yaml merged;
    for (const auto& entry : map) {
      const YAML::Mark mark = entry.first.Mark();
      if (!entry.first.IsScalar()) {
        Fail(map.Mark(), "a key must be plain text", "put text that starts with { in quotes");
      }
      const std::string& key = entry.first.Scalar();
      if (!keys.insert(key).second) Fail(mark, "the key '" + key + "' is given twice", "keep one");
      Yaml value = Convert(entry.second, mark, depth + 1);
      value.key = At(mark, key);
      if (key == "<<") {
        merged = std::move(value);
      } else {
        result.children.push_back(std::move(value));
      }
    }
    for (const Yaml& other : merged.Items()) {
      for (const Yaml& entry : other.Entries()) {
        if (keys.insert(entry.key.text).second) result.children.push_back(entry);
      }
    }
  }

  size_t file_;
  Origins& origins_;
  size_t size_ = 0;
};

}  // namespace

Yaml ParseYaml(std::string name, std::string_view bytes, Origins& origins) {
  const size_t file = origins.AddFile(std::move(name), WithUnixLineEndings(DecodeText(bytes)));
  const std::string& text = origins.TextOf(file);
  Converter converter(file, origins);
  if (text.find('\0') != std::string::npos) {
    converter.Fail({}, "this is not a text file", "save the config as UTF-8");
  }
  std::vector<YAML::Node> documents;
  try {
    ProgressGuard::Check(text);
    documents = YAML::LoadAll(text);
  } catch (const YAML::Exception& error) {
    // Its own guard on depth has this text, and a type that the library does not export.
    if (error.msg == YAML::ErrorMsg::BAD_FILE) converter.Fail(error.mark, std::string(kTooDeep));
    YAML::Mark mark = error.mark;
    std::string hint = ExplainSyntaxError(text, mark);
    converter.Fail(mark, "not valid YAML: " + error.msg, std::move(hint));
  }
  const YAML::Node* found = nullptr;
  for (const YAML::Node& document : documents) {
    if (document.IsNull()) continue;
    if (found != nullptr) {
      converter.Fail(document.Mark(), "a config is a single YAML document", "remove the '---'");
    }
    found = &document;
  }
  return converter.Convert(found != nullptr ? *found : YAML::Node(), {}, 0);
}

}  // namespace trainrules
