// What the names of checkpoint files, their folders and their tensors are taken to mean.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "cli/config/config.h"
#include "readers/checkpoints/placement.h"

namespace trainrules::checkpoints {
namespace {

// "run|step|label".
std::string Place(const std::string& path, const ContentHints& hints = {.is_model = true}) {
  const Placement place = PlaceCheckpoint("/" + path, hints);
  return fmt::format("{}|{}|{}", place.run_folder.relative_path().string(),
                     place.step ? std::to_string(*place.step) : "", place.label);
}

TEST(CheckpointNames, GiveRunStepAndLabel) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"r/checkpoint-100/model-00002-of-00004.safetensors", "r|100|model"},
      {"r/checkpoint-100/pytorch_model_1.bin", "r|100|pytorch_model_1"},
      {"r/checkpoint-100/unet/model.safetensors", "r|100|unet/model"},
      {"r/checkpoint-8/global_step8/zero_pp_rank_1_optim.pt", "r|8|zero_pp_rank_1_optim"},
      {"r/checkpoints/iter_0001000/mp_rank_01/model.pt", "r|1000|mp_rank_01/model"},
      {"r/checkpoints/epoch=2-step=15.ckpt", "r|15|"},
      {"r/checkpoints/epoch=2-step=15-val_loss=0.31.ckpt", "r|15|"},
      {"r/checkpoints/epoch=3-step=20-val_loss=nan.ckpt", "r|20|"},
      {"r/checkpoints/epoch=2-step=15-v1.ckpt", "r|15|v1"},
      {"r/checkpoints/epoch=2-step=15.ckpt/shard.pt", "r|15|shard"},
      {"r/checkpoints/2000/state.pt", "r|2000|state"},
      {"r/checkpoints/rank_1/model_5.pt", "r|5|rank_1/model"},
      {"r/step_40/model.pt", "r|40|model"},
      {"r/epoch_3/model.pt", "r|3|model by epoch"},
      {"r/model_epoch_3_acc0.91.pth.tar", "r|3|model by epoch"},
      {"r/model_lr0.01_step_5k.pt", "r|5000|model_lr0.01"},
      {"r/model_10000_steps.pt", "r|10000|model"},
      {"r/model_200.pt", "r|200|model"},
      {"r/model200.pt", "r|200|model"},
      {"r/model_200_rank_1.pt", "r|200|model_rank_1"},
      {"r/weights.03-0.45.pt", "r|3|weights"},
      {"r/G_800.pth", "r|800|G"},
      {"r/800_net_D.pth", "r|800|net_D"},
      {"r/ckpt_7.pt", "r|7|"},
      {"r/ep1-ba500-rank0.pt", "r|500|rank0"},
      {"r/model-00001-of-00002.safetensors", "r||model.safetensors"},
      {"r/weights/best.pt", "r||best.pt"},
      {"r/final_model/model.safetensors", "r||final_model/model.safetensors"},
      {"r/model", "r||model without a step"},
      {"r/consolidated.01.pth", "r||consolidated.01.pth"},
      {"r/model_fold_2.pt", "r||model_fold_2.pt"},
      {"r/resnet50-0676ba61.pth", "r||resnet50-0676ba61.pth"},
      {"r/bert_epochs_10/model.pt", "r/bert_epochs_10||model.pt"},
      {"r/version_3/model.pt", "r/version_3||model.pt"},
  };
  for (const auto& [path, expected] : cases) EXPECT_EQ(Place(path), expected) << path;
}

TEST(CheckpointNames, ASavedStepBeatsAnEpochButNotAStep) {
  const ContentHints hints{.is_model = true, .saved_step = 90};
  EXPECT_EQ(Place("r/epoch=2.ckpt", hints), "r|90|");
  EXPECT_EQ(Place("r/last.ckpt", hints), "r|90|last");
  EXPECT_EQ(Place("r/step=80.ckpt", hints), "r|80|");
}

TEST(CheckpointNames, ABareNumberIsNoStepOfAnArray) {
  EXPECT_EQ(Place("r/image_0012.npy", {}), "r||image_0012.npy");
  EXPECT_EQ(Place("step_1/data/X.npy", {}), "step_1/data||X.npy");
}

TEST(CheckpointNames, PlaceTensorsInCollections) {
  Origins origins;
  const Config config = DefaultConfig(origins);
  const std::vector<std::array<std::string, 3>> cases = {
      {"h.0.attn.c_attn.bias", "model", "biases"},
      {"mask_decoder.fc.weight", "model", "weights"},
      {"fc.weight", "mask_rcnn", "weights"},
      {"fc.weight", "model_grad_accum_4", "weights"},
      {"fc.weight", "grads", "gradients"},
      {"callbacks.EMA.fc.weight", "", "weights"},
      {"state.3.square_avg", "optimizer", "optimizer_variables"},
      {"optimizer_states.0.state.3.grad_avg", "", "optimizer_variables"},
      {"state.3.step", "optimizer", "bookkeeping"},
      {"cpu", "rng_state_1", "bookkeeping"},
      {"callbacks.ModelCheckpoint{'monitor': 'val_loss'}.kth_value", "weights", "bookkeeping"},
      {"optimizer.grad_scaler.scale", "", "bookkeeping"},
      {"best_val_loss", "weights", "bookkeeping"},
      {"embeddings.causal_mask", "model", "other"},
      {"h.0.causal_mask", "weights", "other"},
      {"h.0.attn.masked_bias", "model", "other"},
      {"fc.weight_observer.min_val", "model", "other"},
  };
  for (const auto& [name, label, collection] : cases) {
    Series series;
    series.name = name;
    series.label = label;
    series.kind = Kind::kTensor;
    config.names.Place(series);
    EXPECT_THAT(series.collections, ::testing::ElementsAre(collection)) << name;
  }
}

}  // namespace
}  // namespace trainrules::checkpoints
