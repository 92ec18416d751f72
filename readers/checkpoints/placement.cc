#include "readers/checkpoints/placement.h"

#include <fmt/core.h>

#include <boost/regex.hpp>

namespace trainrules::checkpoints {
namespace {

namespace fs = std::filesystem;

boost::regex Pattern(const std::string& text) { return boost::regex(text, boost::regex::icase); }

struct Patterns {
  // A whole number that is no part of a word, such as a hash, or of a fraction.
  std::string number = R"((\d{1,15})(k?)(?![a-z\d]|\.\d))";
  std::string start = R"((?<![a-z\d]))";
  std::string step_word = "(?:global[-_]?step|steps?|iter(?:ation)?s?|it|updates?|ba)";
  std::string epoch_word = "(?:epochs?|ep)";
  std::string save_word = "(?:checkpoint|ckpt|chkpt|snapshot)";

  boost::regex extension = Pattern(R"((?<=.)(\.(pth?|ckpt))?\.[a-z]+$)");
  boost::regex shard = Pattern(R"([-_.]?(\d+)-of-(\d{1,6})(?!\d))");
  boost::regex step = Pattern(start + step_word + "[-_=.]?" + number);
  boost::regex steps_after = Pattern(start + R"((\d{1,15})(k?)[-_]?(?:steps|iters)(?![a-z]))");
  boost::regex epoch = Pattern(start + epoch_word + "[-_=.]?" + number);
  boost::regex save = Pattern(start + save_word + "[-_=.]?" + number);
  // The last number that stands alone, and the word before it.
  boost::regex bare = Pattern(R"(^(.*[-_.]|(?:model|net|weights))?(?<!\d\.))" + number);
  boost::regex counts_something_else = Pattern(
      start +
      "(rank|[tpd]p|shard|part|consolidated|layers?|fold|seed|run|trial|exp|version|v|"
      "client|worker|stage|task|states|size|bs|dim|patch|resnet|densenet|vgg|vit[-_][a-z]+)[-_.]$");
  // A score in the name changes from one save to the next; a learning rate names an experiment.
  boost::regex score = Pattern(
      R"((?:(?<![a-z])(?:(?:val|valid|train|test|eval)[-_]?)?)"
      R"((?:loss|acc|accuracy|score|ppl|map|m?iou|f1|auc|wer)[-_=]?)?)"
      R"((?<!lr)(?<!lr[-_=])(?:(?<![\d.])-?\d+\.\d+(?:e-?\d+)?|(?<![a-z])-?(?:nan|inf)(?![a-z])))");
  boost::regex separators = Pattern(R"(^[-_.= ]+|[-_.= ]+$|(?<=[-_.= ])[-_.= ]+)");

  // Folders are matched whole, since "bert_epochs_10" is an experiment.
  boost::regex step_folder = Pattern("(?:" + save_word + "[-_])?(?:" + step_word + "|epoch|" +
                                     save_word + R"()[-_=]?\d+k?(?:[-_](?:)" + step_word +
                                     R"([-_=]?\d+|[a-z_]+=[^=]+?))*(?:\.ckpt)?)");
  boost::regex number_folder = Pattern(R"(\d{1,15})");
  boost::regex store_folder = Pattern(save_word + "s?|weights|saved[-_]models");
  // A save without a step, or one rank's part.
  boost::regex part_folder = Pattern(
      R"(((checkpoint|model)[-_])?(best|last|latest|final)([-_](checkpoint|model))?(\.ckpt)?|)"
      R"((\w+_)?rank[-_]?\d[\d_]*)");
  boost::regex model_name = Pattern(
      R"((?<![a-z])(model|checkpoint|ckpt|chkpt|optimizer|adapter|lora)(?![a-z])|^(best|last|latest|final)\.)");
};

const Patterns& Known() {
  static const Patterns patterns;
  return patterns;
}

std::string Without(const std::string& text, const boost::regex& pattern) {
  return boost::regex_replace(text, pattern, "");
}

// The numbers in one name, and what remains of it.
struct Counts {
  std::optional<int64_t> step;
  std::optional<int64_t> epoch;
  std::optional<int64_t> save;  // "checkpoint-5" is a step to some trainers, and a count to others.
  std::string rest;

  bool any() const { return step || epoch || save; }
};

int64_t NumberIn(const boost::smatch& match, int group) {
  return std::stoll(match[group]) * (match[group + 1].length() > 0 ? 1000 : 1);
}

std::optional<int64_t> Take(std::string& text, const boost::regex& pattern) {
  boost::smatch match;
  if (!boost::regex_search(text, match, pattern)) return std::nullopt;
  const int64_t number = NumberIn(match, 1);
  text = match.prefix().str() + match.suffix().str();
  return number;
}

Counts CountsIn(std::string name) {
  Counts counts{.rest = std::move(name)};
  counts.epoch = Take(counts.rest, Known().epoch);
  counts.step = Take(counts.rest, Known().step);
  if (!counts.step) counts.step = Take(counts.rest, Known().steps_after);
  counts.save = Take(counts.rest, Known().save);
  return counts;
}

std::optional<int64_t> TakeBareNumber(std::string& stem) {
  std::string searched = stem;
  for (boost::smatch match; boost::regex_search(searched, match, Known().bare);) {
    std::string before = match[1];
    if (!boost::regex_search(before, Known().counts_something_else)) {
      const int64_t number = NumberIn(match, 2);
      stem.replace(0, static_cast<size_t>(match.length()), before);
      return number;
    }
    searched = std::move(before);
  }
  return std::nullopt;
}

bool Is(const fs::path& folder, const boost::regex& pattern) {
  return boost::regex_match(folder.filename().string(), pattern);
}

bool IsStepFolder(const fs::path& folder) {
  return Is(folder, Known().step_folder) ||
         (Is(folder, Known().number_folder) && Is(folder.parent_path(), Known().store_folder));
}

// The folders between a file and its run.
struct Folders {
  Counts counts;
  std::string parts;  // Those that tell files apart, each with a slash: "unet/".
  fs::path run;
};

// A checkpoint's folder may have `depth` levels of folders with any names inside it.
Folders Climb(const fs::path& parent, int depth) {
  Folders folders{.run = parent};
  const auto leave_part = [&folders] {
    folders.parts.insert(0, folders.run.filename().string() + "/");
    folders.run = folders.run.parent_path();
  };
  fs::path above = parent;
  for (; depth > 0 && !IsStepFolder(above) && !Is(above, Known().store_folder); --depth) {
    above = above.parent_path();
  }
  if (IsStepFolder(above)) {
    while (folders.run != above) leave_part();
  }
  while (true) {
    if (IsStepFolder(folders.run)) {
      const std::string name = folders.run.filename();
      Counts counts = CountsIn(name);
      if (!counts.any() && Is(folders.run, Known().number_folder)) counts.step = std::stoll(name);
      if (!folders.counts.step) folders.counts.step = counts.step;
      if (!folders.counts.epoch) folders.counts.epoch = counts.epoch;
      if (!folders.counts.save) folders.counts.save = counts.save;
      folders.run = folders.run.parent_path();
    } else if (Is(folders.run, Known().part_folder)) {
      leave_part();
    } else {
      break;
    }
  }
  if (Is(folders.run, Known().store_folder)) folders.run = folders.run.parent_path();
  return folders;
}

}  // namespace

Placement PlaceCheckpoint(const fs::path& absolute, const ContentHints& hints) {
  const std::string name = Without(absolute.filename(), Known().shard);
  const std::string stem = Without(name, Known().extension);
  const Folders folders = Climb(absolute.parent_path(), hints.is_model ? 2 : 0);
  Counts own = CountsIn(stem);
  if (!own.any() && !folders.counts.any() && hints.is_model) own.save = TakeBareNumber(own.rest);

  Placement place{.stem = stem, .run_folder = folders.run};
  const auto take = [&place](std::optional<int64_t> step) {
    if (!place.step) place.step = step;
  };
  take(own.step);
  take(folders.counts.step);
  take(folders.counts.save);
  place.step_is_sure = place.step.has_value();
  take(hints.saved_step);
  take(own.save);
  const bool counts_epochs = !place.step;
  take(own.epoch);
  take(folders.counts.epoch);

  // Labels of files with a step have no extension, so the two sorts never share a series.
  if (!place.step) {
    place.label = folders.parts + name + (name == stem ? " without a step" : "");
    return place;
  }
  const std::string rest =
      Without(own.any() ? Without(own.rest, Known().score) : own.rest, Known().separators);
  // A lone array is named after its file, and must keep that name from step to step.
  if (own.any()) place.stem = rest.empty() ? "tensor" : rest;
  place.label = folders.parts + rest;
  if (place.label.ends_with('/')) place.label.pop_back();
  if (counts_epochs) place.label += place.label.empty() ? "by epoch" : " by epoch";
  return place;
}

std::string Shard::NameOf(int number) const {
  return fmt::format("{}{:0{}}{}", before, number, digits, after);
}

std::optional<Shard> ShardOf(const std::string& name) {
  boost::smatch match;
  if (!boost::regex_search(name, match, Known().shard)) return std::nullopt;
  return Shard{{name.begin(), match[1].first},
               {match[1].second, name.end()},
               static_cast<size_t>(match[1].length()),
               std::stoi(match[2])};
}

bool IsNamedAsModel(const fs::path& path) {
  return boost::regex_search(path.filename().string(), Known().model_name);
}

}  // namespace trainrules::checkpoints
