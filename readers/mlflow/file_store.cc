#include "readers/mlflow/file_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "model/text.h"
#include "readers/io/files.h"
#include "readers/mlflow/metric.h"
#include "readers/text/line_reader.h"

namespace trainrules {
namespace {

namespace fs = std::filesystem;

struct MetricLine {
  int64_t milliseconds = 0;
  double value = 0;
  int64_t step = kNoStep;  // MLflow before 1.0 wrote none.
};

// Takes a number and the spaces after it.
template <typename Number>
bool Take(std::string_view& text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  if (error != std::errc() || (!text.empty() && !IsSpace(text.front()))) return false;
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  return true;
}

std::optional<MetricLine> ParseLine(std::string_view text) {
  MetricLine line;
  if (!Take(text, line.milliseconds) || !Take(text, line.value)) return std::nullopt;
  if (!text.empty() && !Take(text, line.step)) return std::nullopt;
  // A data set's name and digest may follow.
  if (!text.empty() && text.find(' ') == std::string_view::npos) return std::nullopt;
  return line;
}

bool StartsLikeMetricFile(std::string_view head) {
  constexpr int64_t kYear2001 = 1'000'000'000'000;
  const std::string text = DecodeText(head.substr(0, 1024));
  const auto line = ParseLine(std::string_view(text).substr(0, text.find('\n')));
  return line && line->milliseconds >= kYear2001 && line->milliseconds < 10 * kYear2001;
}

class MetricFileReader : public LineReader {
 public:
  MetricFileReader(const fs::path& path, const std::string& name, const ReadContext& context,
                   const Origin& origin)
      : LineReader(path, context), metric_(name, context, origin) {}

 private:
  void OnLine(const Line& line, Batch& batch) override {
    const std::string_view text = Trim(line.text);
    if (text.empty()) return;
    const std::optional<MetricLine> point = ParseLine(text);
    // A step that is cut short is missing, or lower than the one before.
    if (!line.terminated && (!point || point->step == kNoStep || point->step < last_step_)) {
      problems().Note(batch, line.offset, "the last line is unfinished; all before it was read");
    } else if (!point) {
      problems().Damage(
          batch, line.offset,
          fmt::format("line {} was skipped: it is not a time, a value and a step", line.number));
    } else {
      metric_.Add(point->value, point->step, point->milliseconds, batch);
      last_step_ = point->step;
      if (!metric_.is_system()) problems().PassedStep(last_step_);
    }
  }

  mlflow::Metric metric_;
  int64_t last_step_ = kNoStep;
};

// What a folder's meta.yaml says that it is.
enum class Entity : uint8_t { kNone, kExperiment, kRun, kDeletedRun, kModel };

Entity ReadEntity(const fs::path& folder) {
  std::string text = "\n";
  if (!IsFile(folder / "meta.yaml")) return Entity::kNone;
  try {
    text += DecodeText(LocalStorage().Open(folder / "meta.yaml")->ReadString(0, 64 << 10));
  } catch (const ReadError&) {
    return Entity::kNone;  // The metric files are still known by their content.
  }
  const auto has = [&text](std::string_view start) {
    return text.find("\n" + std::string(start)) != std::string::npos;
  };
  if (!has("experiment_id:")) return Entity::kNone;
  if (has("model_id:")) return Entity::kModel;
  if (has("run_id:") || has("run_uuid:")) {
    return has("lifecycle_stage: deleted") ? Entity::kDeletedRun : Entity::kRun;
  }
  return has("artifact_location:") ? Entity::kExperiment : Entity::kNone;
}

class FileStoreFormat : public Format {
 public:
  std::string_view name() const override { return "mlflow"; }
  std::string_view description() const override {
    return "MLflow file stores (mlruns/EXPERIMENT/RUN/metrics/)";
  }

  std::optional<Claim> Recognise(Candidate& file) override {
    fs::path folder;
    fs::path bare_run;  // Holds metrics/, but no meta.yaml.
    for (const fs::path& part : file.absolute()) {
      const Entity entity = IsStoreEntry(part.native()) ? EntityOf(folder) : Entity::kNone;
      if (entity == Entity::kDeletedRun && !file.named() && !IsSource(folder, file)) {
        return Claim::Skipped("its run is deleted in MLflow; name the run's folder to read it");
      }
      if (entity != Entity::kNone) {
        // A script can save anything as an artifact, its logs and checkpoints too.
        return part == "artifacts" ? std::nullopt : ClaimEntry(file, folder, entity, part);
      }
      if (part == "metrics" && folder.filename() != "metrics") bare_run = folder;
      folder /= part;
    }
    if (bare_run.empty() || bare_run / "metrics" == file.absolute() ||
        !StartsLikeMetricFile(file.head())) {
      return std::nullopt;
    }
    return ClaimMetric(file, bare_run);
  }

 private:
  static bool IsStoreEntry(std::string_view name) {
    constexpr auto kNames =
        std::to_array<std::string_view>({"metrics", "params", "tags", "inputs", "outputs",
                                         "datasets", "traces", "artifacts", "meta.yaml"});
    return std::ranges::find(kNames, name) != kNames.end();
  }

  // Whether the user pointed at this folder, or inside it.
  static bool IsSource(const fs::path& folder, const Candidate& file) {
    return (NormalPath(file.source().path) / "").native().starts_with((folder / "").native());
  }

  static std::optional<Claim> ClaimEntry(Candidate& file, const fs::path& folder, Entity entity,
                                         const fs::path& entry) {
    if (entry != "metrics" || entity == Entity::kExperiment) {
      if (file.named()) return std::nullopt;
      return Claim::Skipped("MLflow's own records, which hold no metrics");
    }
    if (entity == Entity::kModel) {
      return Claim::Skipped("an MLflow model's copy of its run's metrics");
    }
    if (file.path().filename().native().starts_with('.') && !StartsLikeMetricFile(file.head())) {
      return Claim::Skipped("a side file that a copying tool left");
    }
    return ClaimMetric(file, folder);
  }

  static Claim ClaimMetric(const Candidate& file, const fs::path& run) {
    const std::string name = file.absolute().lexically_relative(run / "metrics");
    return {.open =
                [path = file.path(), name](const ReadContext& context, const Origin& origin) {
                  return std::make_unique<MetricFileReader>(path, name, context, origin);
                },
            .source = file.path(),
            .folder = run};
  }

  Entity EntityOf(const fs::path& folder) {
    const auto [entry, is_new] = entities_.try_emplace(folder.native());
    if (is_new) entry->second = ReadEntity(folder);
    return entry->second;
  }

  std::map<std::string, Entity> entities_;
};

}  // namespace

std::unique_ptr<Format> MakeMlflowFileStoreFormat() { return std::make_unique<FileStoreFormat>(); }

}  // namespace trainrules
