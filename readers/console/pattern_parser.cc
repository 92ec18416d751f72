#include <fmt/core.h>

#include <algorithm>
#include <boost/regex.hpp>

#include "model/text.h"
#include "readers/console/line_parser.h"
#include "readers/console/prefix.h"
#include "readers/io/storage.h"

namespace trainrules::console {
namespace {

// Boost can look a group up by its name, but cannot list the names.
std::vector<std::string> GroupNames(const std::string& pattern) {
  static const boost::regex group(R"(\\.|\(\?P?(?|<([^=!>][^>]*)>|'([^']+)'))");
  std::vector<std::string> names;
  for (boost::sregex_iterator match(pattern.begin(), pattern.end(), group), end; match != end;
       ++match) {
    const std::string name = (*match)[1];
    if (!name.empty() && std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  return names;
}

std::string_view Group(const boost::cmatch& match, const std::string& name) {
  const auto& group = match[name];
  return group.matched ? Trim({group.first, static_cast<size_t>(group.length())}) : "";
}

class PatternParser : public LineParser {
 public:
  explicit PatternParser(const std::string& pattern)
      : regex_(pattern, boost::regex::perl | boost::regex::no_except),
        series_(GroupNames(pattern)) {
    if (regex_.status() != 0) throw ReadError("the pattern is not a valid regular expression");
    std::erase(series_, "step");
    has_pairs_ = std::erase(series_, "name") > 0;
    if (has_pairs_ && std::erase(series_, "value") == 0) {
      throw ReadError("the pattern has a group 'name', and so needs a group 'value'");
    }
    if (series_.empty() && !has_pairs_) {
      throw ReadError("the pattern needs a named group for a series, such as (?<loss>\\S+)");
    }
  }

  const ParsedLine* Parse(std::string_view line) override {
    line = WithoutEscapes(line, plain_);
    parsed_.text = line;
    parsed_.worker = TakePrefix(parsed_.text).worker;
    parsed_.step.reset();
    parsed_.readings.clear();
    parsed_.fault.clear();
    parsed_.fault_is_damage = true;
    try {
      // A pattern that starts with ^ may be written with or without the launcher's prefix.
      if (!ReadMatches(line) && parsed_.text.size() < line.size()) ReadMatches(parsed_.text);
    } catch (const std::runtime_error&) {
      throw ReadError("the pattern takes too long to match; avoid nested repeats such as (a+)*");
    }
    return parsed_.step || !parsed_.readings.empty() || !parsed_.fault.empty() ? &parsed_ : nullptr;
  }

 private:
  bool ReadMatches(std::string_view line) {
    bool found = false;
    for (boost::cregex_iterator match(line.data(), line.data() + line.size(), regex_), end;
         match != end; ++match) {
      found = true;
      if (const std::optional<Number> number = NumberOf("step", Group(*match, "step"))) {
        if (const std::optional<int64_t> step = AsStep(number->value)) {
          parsed_.step = {*step, std::nullopt, Role::kChosenStep, number->text};
        } else {
          parsed_.fault = fmt::format("the step '{}' is not a whole number", number->text);
        }
      }
      for (const std::string& name : series_) Add(name, Group(*match, name));
      if (has_pairs_) Add(Group(*match, "name"), Group(*match, "value"));
    }
    return found;
  }

  void Add(std::string_view name, std::string_view text) {
    if (name.empty()) return;
    if (const auto number = NumberOf(name, text)) parsed_.readings.push_back({name, *number});
  }

  std::optional<Number> NumberOf(std::string_view name, std::string_view text) {
    if (text.empty() || text == "-" || text == "N/A" || text == "None") return std::nullopt;
    std::string_view rest = text;
    const std::optional<Number> number = TakeNumber(rest);
    // \S+ takes in the comma after a number.
    if (number && rest.find_first_not_of(",;|)]}") == std::string_view::npos) return number;
    parsed_.fault = fmt::format("'{}' for {} is not a number", text.substr(0, 40), name);
    return std::nullopt;
  }

  boost::regex regex_;
  std::vector<std::string> series_;
  bool has_pairs_ = false;
  std::string plain_;
  ParsedLine parsed_;
};

}  // namespace

std::unique_ptr<LineParser> MakePatternParser(const std::string& pattern) {
  return std::make_unique<PatternParser>(pattern);
}

}  // namespace trainrules::console
