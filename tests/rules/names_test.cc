#include <gtest/gtest.h>

#include "cli/config/config.h"

namespace trainrules {
namespace {

// "collection", then ":statistic" and " mode" where there are any.
std::string Place(const NameTable& names, const std::string& name, Kind kind = Kind::kScalar,
                  std::vector<std::string> recorded = {}) {
  Series series;
  series.name = name;
  series.kind = kind;
  series.collections = std::move(recorded);
  const size_t given = series.collections.size();
  names.Place(series);
  std::string place = series.collections.at(std::min(given, series.collections.size() - 1));
  if (series.stands_for) place += ":" + std::string(NameOf(*series.stands_for));
  return series.mode == Mode::kNone ? place : place + " " + std::string(NameOf(series.mode));
}

using Table = std::vector<std::pair<std::string, std::vector<std::string>>>;

void ExpectPlaces(const Table& table, Kind kind) {
  Origins origins;
  const NameTable names = DefaultConfig(origins).names;
  for (const auto& [place, examples] : table) {
    for (const std::string& name : examples) EXPECT_EQ(Place(names, name, kind), place) << name;
  }
}

TEST(Names, PlaceTheScalarsOfCommonTrainers) {
  ExpectPlaces(
      {{"total_loss",
        {"loss", "lm loss", "epoch/loss", "total_loss", "Logloss", "CrossEntropyLoss_output_0",
         "loss_metrics/global_avg_loss"}},
       {"total_loss train", {"Loss/train", "train_loss_step", "trainLoss", "trl"}},
       {"total_loss eval",
        {"validation/epoch_loss", "lm loss validation", "eval_loss", "test_loss",
         "evaluation_loss_vs_iterations", "validation-logloss"}},
       {"losses", {"loss_cls", "dice_loss", "losses/policy"}},
       {"losses train", {"train/box_loss", "train_loss__mse_"}},
       {"adversarial_losses", {"Loss/D", "g_loss", "errD_fake", "discriminator_loss"}},
       {"auxiliary_losses", {"gradient_penalty_loss", "kl_loss", "z_loss"}},
       {"auxiliary_losses train", {"train/entropy_loss"}},
       {"policy_losses train", {"train/policy_gradient_loss", "train/value_loss"}},
       {"accuracy", {"acc_pose"}},
       {"accuracy eval", {"test_acc1"}},
       {"learning_rate", {"LR", "lr-AdamW/pg1", "x/lr0", "learning-rate", "epoch_learning_rate"}},
       {"grad_norm",
        {"grad_norm", "grad norm (L2)", "gnorm", "norm", "grad/norm", "losses/grad_norm",
         "grad_2.0_norm_total", "gradients/global_norm", "GradNorm"}},
       {"gradients:l2",
        {"grad_norm/fc1.weight", "grad_2.0_norm/layer_norm.weight", "fc1.weight.grad_norm"}},
       {"gradients:mean", {"norm.weight/grad_mean"}},
       {"gradients:abs_max", {"grads/fc1/abs_max"}},
       {"loss_scale", {"loss scale", "loss-scale", "amp/grad_scale"}},
       {"weight_norm", {"weight_norm", "params-norm"}},
       {"throughput",
        {"samples per second", "global_step/sec", "time/fps", "mfu(%)", "throughput(tps)"}},
       {"step_time",
        {"time", "perf/step_time", "elapsed time per iteration (ms)", "time_this_iter_s"}},
       {"data_time", {"data_time", "time_metrics/data_loading(s)"}},
       {"rewards", {"rollout/ep_rew_mean"}},
       {"metrics", {"bbox/APs", "metrics/mAP50(B)", "ppl", "mIoU", "losses/entropy"}},
       {"metrics eval", {"val/top_5_accuracy", "eval_rouge1", "val_BinaryF1Score"}},
       {"summaries eval", {"valid_best_loss"}},
       {"summaries train", {"train/train_loss"}},
       {"counters", {"epoch"}},
       {"gpu_utilization",
        {"utilization.gpu [%]", "GPU-Util", "DCGM_FI_DEV_GPU_UTIL", "gpu.0.gpu"}},
       {"other", {"grad_accum_factor", "gradient_noise", "glossary", "mystery"}}},
      Kind::kScalar);
}

TEST(Names, PlaceReadingsOfTheHost) {
  ExpectPlaces(
      {{"cpu_utilization",
        {"cpu_percent", "system/cpu_utilization_percentage", "perf/cpu_util_percent"}},
       {"io_wait", {"iowait_percent", "system/cpu_iowait"}},
       {"host_memory_percent",
        {"ram_percent", "memory_percent", "system/system_memory_usage_percentage",
         "perf/ram_util_percent", "cpu_vm_percent"}},
       {"gpu_memory_allocated", {"GPU_mem", "cuda_memory_gb", "memory/max_active(GiB)"}},
       {"telemetry", {"system/system_memory_usage_megabytes", "system/cpu.3.cpu_percent"}}},
      Kind::kScalar);
}

TEST(Names, PlaceTensorsAndHistograms) {
  ExpectPlaces(
      {{"gradients",
        {"fc1.weight/grad", "fc1.bias.grad", "gradients/dense/kernelGrad", "grads/0.weight"}},
       {"weights",
        {"fc1.weight", "lstm/kernel_0", "attn.val.weight", "attn.output.weight", "weights/fc_out"}},
       {"biases", {"sequential/hidden/bias/histogram", "weights/fc1.bias"}},
       {"activations", {"activations/relu1", "relu1.output", "fc1_input_0", "dense/outputs"}},
       {"trees", {"trees/Split"}}},
      Kind::kHistogram);
}

TEST(Names, TheConfigAndTheFormatAreBelievedOverTheTable) {
  Origins origins;
  const NameTable names =
      ParseConfig("c.yaml", "collections: {metrics: ['*_loss'], mine: ['loss']}", origins).names;
  EXPECT_EQ(Place(names, "aux_loss"), "metrics");
  EXPECT_EQ(Place(names, "loss"), "mine");
  EXPECT_EQ(Place(names, "Adam/learning_rate:0", Kind::kScalar, {"optimizer_variables"}),
            "optimizer_variables");
  EXPECT_EQ(Place(names, "scalar/lr", Kind::kScalar, {"all"}), "learning_rate");
}

}  // namespace
}  // namespace trainrules
