#include "engine/selector.h"

#include <algorithm>

#include "model/text.h"

namespace trainrules {
namespace {

template <typename Item, typename Fits>
bool EmptyOrAny(const std::vector<Item>& items, const Fits& fits) {
  return items.empty() || std::ranges::any_of(items, fits);
}

bool FitsGlobs(const std::vector<std::string>& globs, const std::string& text) {
  return EmptyOrAny(globs, [&](const std::string& glob) { return GlobMatches(glob, text); });
}

template <typename Item, typename Name>
void DescribeList(std::string_view key, const std::vector<Item>& items, const Name& name,
                  std::vector<std::string>& parts) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const Item& item : items) names.emplace_back(name(item));
  if (!names.empty()) parts.push_back(std::string(key) + " " + Join(names, " or "));
}

}  // namespace

bool Selector::Matches(const Series& series) const {
  const bool unmarked = series.mode == Mode::kNone || series.mode == Mode::kGlobal;
  return !matches_nothing &&
         EmptyOrAny(collections, [&](const std::string& name) { return series.In(name); }) &&
         EmptyOrAny(kinds, [&](Kind kind) { return kind == series.kind; }) &&
         EmptyOrAny(modes,
                    [&](Mode mode) {
                      return mode == series.mode ||
                             (unmarked && (mode == Mode::kTrain || mode == Mode::kGlobal));
                    }) &&
         FitsGlobs(names, series.name) && FitsGlobs(workers, series.worker) &&
         FitsGlobs(devices, series.device) && FitsGlobs(labels, series.label) &&
         EmptyOrAny(regexes, [&](const Pattern& regex) { return regex.FoundIn(series.name); }) &&
         EmptyOrAny(alternatives, [&](const Selector& one) { return one.Matches(series); }) &&
         std::ranges::none_of(exclusions, [&](const Selector& out) { return out.Matches(series); });
}

std::string Describe(const Selector& selector) {
  const auto plain = [](const std::string& text) { return text; };
  const auto quoted = [](const std::string& text) { return "\"" + text + "\""; };
  if (selector.matches_nothing) return "nothing (a parameter's list is empty)";
  std::vector<std::string> parts;
  std::vector<std::string> alternatives;
  for (const Selector& one : selector.alternatives) {
    if (!one.matches_nothing) alternatives.push_back(Describe(one));
  }
  if (!selector.alternatives.empty()) {
    parts.push_back(alternatives.empty() ? Describe(selector.alternatives[0])
                                         : Join(alternatives, "; or "));
  }
  DescribeList("collection", selector.collections, plain, parts);
  DescribeList("name", selector.names, quoted, parts);
  DescribeList(
      "regex", selector.regexes, [&](const Pattern& p) { return quoted(p.text()); }, parts);
  DescribeList("worker", selector.workers, quoted, parts);
  DescribeList("device", selector.devices, quoted, parts);
  DescribeList("label", selector.labels, quoted, parts);
  DescribeList(
      "mode", selector.modes, [](Mode mode) { return NameOf(mode); }, parts);
  DescribeList(
      "kind", selector.kinds, [](Kind kind) { return NameOf(kind); }, parts);
  DescribeList(
      "except", selector.exclusions, [](const Selector& s) { return Describe(s); }, parts);
  return parts.empty() ? "any series" : Join(parts, ", ");
}

}  // namespace trainrules
