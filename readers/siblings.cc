#include "readers/siblings.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <tuple>

#include "model/text.h"

namespace trainrules {
namespace {

struct Word {
  std::string separator;  // Before it.
  std::string text;
};
using Words = std::vector<Word>;

bool IsNumber(std::string_view text) { return !text.empty() && std::ranges::all_of(text, IsDigit); }

// Says which kind of log a file is, and not whose.
bool IsFiller(const std::string& word) {
  constexpr std::string_view kFillers =
      " gz csv tsv psv json jsonl ndjson txt log logs out err stdout stderr output error metrics "
      "history results progress ";
  return kFillers.find(" " + Lowercase(word) + " ") != std::string_view::npos;
}

Words SplitName(std::string_view name) {
  constexpr std::string_view kSeparators = "._- ";
  Words words;
  for (size_t end = 0, start = 0;
       (start = name.find_first_not_of(kSeparators, end)) != std::string_view::npos;) {
    std::string separator(name.substr(end, start - end));
    end = std::min(name.find_first_of(kSeparators, start), name.size());
    words.push_back({std::move(separator), std::string(name.substr(start, end - start))});
  }
  if (words.size() > 1 && words.back().text == "gz") words.pop_back();
  return words;
}

// Rewrites the names that launchers and log rotation give.
void Normalise(Words& words) {
  if (words.size() < 2) return;
  Word& last = words.back();
  Word& before = words[words.size() - 2];
  if ((last.text[0] == 'o' || last.text[0] == 'e') && IsNumber(last.text.substr(1)) &&
      last.separator == ".") {
    last.text.erase(0, 1);  // Grid Engine and PBS: "job.o1234", "job.e1234".
  } else if (before.text == "workerlog" && IsNumber(last.text)) {
    before.text = "rank";  // Paddle: "workerlog.3".
  } else if (before.text == "log" && before.separator == "." && IsNumber(last.text) &&
             last.text.size() <= 2) {
    words.pop_back();  // "train.log.1"
  } else if (before.text == "log" && words.size() >= 4 && IsNumber(words[0].text) &&
             IsNumber(words[words.size() - 3].text) && (last.text == "out" || last.text == "err")) {
    words[words.size() - 3].text.insert(0, "rank");  // submitit: "JOB_RANK_log.out".
  }
}

struct ParsedName {
  std::string experiment;
  Origin origin;
  int64_t worker_number = -1;
};

// Returns whether `text` names a worker, as "rank3" and "node_0" do.
bool TakeWorker(const std::string& text, const FolderNamer& name_part, ParsedName& name) {
  if (Origin probe; !IsDigit(text.back()) || !name_part(text, probe) || probe.worker.empty()) {
    return false;
  }
  const size_t digits = text.find_last_not_of("0123456789") + 1;
  std::from_chars(text.data() + digits, text.data() + text.size(), name.worker_number);
  std::string& worker = name.origin.worker;
  worker += (worker.empty() ? "" : "/") + Lowercase(text.substr(0, digits));
  worker += (worker.ends_with('_') ? "" : "_") + std::to_string(name.worker_number);
  return true;
}

ParsedName ParseName(const NamedLog& log, const FolderNamer& name_part, bool with_workers) {
  Words words = SplitName(log.plan->path.filename().native());
  Normalise(words);
  ParsedName name;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& text = words[i].text;
    if (with_workers && i + 1 < words.size() && IsNumber(words[i + 1].text) &&
        TakeWorker(text + "_" + words[i + 1].text, name_part, name)) {
      ++i;
    } else if (IsDigit(text.back()) ? !with_workers || !TakeWorker(text, name_part, name)
                                    : !IsFiller(text) && !name_part(text, name.origin)) {
      name.experiment += (name.experiment.empty() ? "" : words[i].separator) + text;
    }
  }
  return name;
}

// "rank4", "rank8" and "rank16" are a sweep over an adapter's rank.
bool AreWorkers(const std::set<int64_t>& numbers) {
  if (numbers.empty() || numbers.contains(0)) return true;
  const bool has_no_gap = *numbers.rbegin() - *numbers.begin() == std::ssize(numbers) - 1;
  return has_no_gap && (numbers.size() > 1 || numbers.contains(1));
}

std::vector<ParsedName> ParseNames(std::span<const NamedLog> logs, const FolderNamer& name_part) {
  std::vector<ParsedName> names;
  std::set<int64_t> numbers;
  for (const NamedLog& log : logs) {
    names.push_back(ParseName(log, name_part, /*with_workers=*/true));
    if (names.back().worker_number >= 0) numbers.insert(names.back().worker_number);
  }
  if (!AreWorkers(numbers)) {
    std::ranges::transform(logs, names.begin(), [&](const NamedLog& log) {
      return ParseName(log, name_part, /*with_workers=*/false);
    });
  }
  return names;
}

// The names that would otherwise write one series. "loss.csv" beside "accuracy.csv" is neither.
std::set<std::string> Rivals(std::span<const NamedLog> logs, std::span<const ParsedName> names) {
  using Place = std::tuple<std::string_view, std::string_view, std::string_view, std::string_view>;
  const std::set<std::string> unknown = {""};
  std::map<Place, std::string_view> first_writers;
  std::set<std::string> rivals;
  for (size_t i = 0; i < logs.size(); ++i) {
    const Claim& claim = *logs[i].claim;
    for (const std::string& measure : claim.measures.empty() ? unknown : claim.measures) {
      const Place place(claim.folder.native(), logs[i].plan->format, names[i].origin.worker,
                        measure);
      const std::string_view first =
          first_writers.try_emplace(place, names[i].experiment).first->second;
      if (first != names[i].experiment) rivals.insert({std::string(first), names[i].experiment});
    }
  }
  return rivals;
}

}  // namespace

void TellSiblingsApart(std::span<NamedLog> logs, const FolderNamer& name_part) {
  const std::vector<ParsedName> names = ParseNames(logs, name_part);
  const std::set<std::string> rivals = Rivals(logs, names);
  const auto is_training = [](Mode mode) { return mode == Mode::kNone || mode == Mode::kTrain; };
  std::set<std::string_view> with_training;
  for (const ParsedName& name : names) {
    if (is_training(name.origin.mode)) with_training.insert(name.experiment);
  }
  for (size_t i = 0; i < logs.size(); ++i) {
    const auto& [experiment, told, number] = names[i];
    if (rivals.contains(experiment)) logs[i].experiment = experiment;
    Origin& origin = logs[i].plan->origin;
    if (!told.worker.empty() && !origin.worker.ends_with(told.worker)) {
      origin.worker += (origin.worker.empty() ? "" : "/") + told.worker;
    }
    // By itself, "test.log" is as likely a trial of the training script.
    if (origin.mode == Mode::kNone && !is_training(told.mode) &&
        with_training.contains(experiment)) {
      origin.mode = told.mode;
      if (origin.label.empty()) origin.label = told.label;
    }
  }
}

}  // namespace trainrules
