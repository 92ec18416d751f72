"""File formats paired with the tag spellings that people use in them."""

from dataclasses import dataclass
from typing import Literal

Format = Literal["tensorboard", "csv", "jsonl"]


@dataclass(frozen=True)
class Dialect:
    """The tag of each role. `{}` stands for a parameter's or a layer's name."""

    format: Format
    axis: str = "step"
    loss: str = "loss"
    val_loss: str = "val_loss"
    val_accuracy: str = "val_acc"
    lr: str = "lr"
    grad_norm: str = "grad_norm"
    loss_scale: str = "loss_scale"
    throughput: str = "samples_per_sec"
    step_time: str = "step_time"
    layer_grad_norm: str = "grad_norm/{}"
    layer_weight_norm: str = "weight_norm/{}"
    weights: str = "weights/{}"
    gradients: str = "gradients/{}"
    activations: str = "activations/{}"
    rank_folder: str = "rank_{}"

    def tag(self, role: str, part: str = "") -> str:
        """A role that has no spelling here is its own tag."""
        return str(getattr(self, role, role)).format(part)


TUTORIAL = Dialect(
    "tensorboard",
    loss="Loss/train",
    val_loss="Loss/val",
    val_accuracy="Accuracy/val",
    lr="LearningRate",
    grad_norm="GradNorm",
    loss_scale="AMP/scale",
    throughput="Perf/samples_per_second",
    step_time="Perf/batch_time",
    layer_grad_norm="GradNorm/{}",
    layer_weight_norm="WeightNorm/{}",
    weights="{}",
    gradients="{}.grad",
    activations="Activations/{}",
    rank_folder="rank{}",
)
PREFIXED = Dialect(
    "tensorboard",
    loss="train/loss",
    val_loss="eval/loss",
    val_accuracy="eval/accuracy",
    lr="train/learning_rate",
    grad_norm="train/grad_norm",
    loss_scale="train/loss_scale",
    throughput="train/throughput",
    step_time="train/step_time",
    weights="parameters/{}",
)
SUFFIXED = Dialect(
    "tensorboard",
    loss="training_loss",
    val_loss="validation_loss",
    val_accuracy="validation_accuracy",
    lr="learning_rate",
    grad_norm="gradient_norm",
    loss_scale="grad_scale",
    throughput="examples_per_sec",
    step_time="sec_per_step",
    layer_grad_norm="{}/grad_norm",
    layer_weight_norm="{}/norm",
    weights="{}/values",
    gradients="{}/grad",
    activations="{}/output",
    rank_folder="worker_{}",
)
GROUPED = Dialect(
    "tensorboard",
    loss="losses/train_loss",
    val_loss="losses/valid_loss",
    val_accuracy="metrics/valid_acc",
    lr="optim/lr",
    grad_norm="optim/total_grad_norm",
    loss_scale="optim/loss-scale",
    throughput="speed/samples_per_s",
    step_time="speed/iteration-time",
    layer_weight_norm="param_norm/{}",
    weights="params/{}",
    gradients="grads/{}",
    activations="act/{}",
)
LIGHTNING = Dialect(
    "csv",
    loss="train_loss_step",
    lr="lr-{}",
    grad_norm="grad_2.0_norm_total",
    throughput="train/device/samples_per_sec",
    layer_grad_norm="grad_2.0_norm/{}",
)
SPREADSHEET = Dialect(
    "csv",
    axis="Iteration",
    loss="Train Loss",
    val_loss="Val Loss",
    val_accuracy="Val Accuracy",
    lr="Learning Rate",
    grad_norm="Grad Norm",
    loss_scale="Loss Scale",
    throughput="Samples/s",
    step_time="Step Time (s)",
)
FAIRSEQ = Dialect(
    "jsonl",
    axis="num_updates",
    val_loss="valid_loss",
    val_accuracy="valid_accuracy",
    grad_norm="gnorm",
    throughput="wps",
)
OWN_LOOP = Dialect(
    "jsonl",
    axis="global_step",
    loss="train/total_loss",
    val_loss="val/total_loss",
    val_accuracy="val/acc",
    lr="train/lr",
    throughput="tokens_per_sec",
    step_time="iter_time",
)
KERAS = Dialect("csv", axis="epoch", val_accuracy="val_accuracy", lr="learning_rate")
TIMM = Dialect("csv", axis="epoch", loss="train_loss", val_loss="eval_loss")
DEIT = Dialect(
    "jsonl",
    axis="epoch",
    loss="train_loss",
    val_loss="test_loss",
    val_accuracy="test_acc1",
    lr="train_lr",
    grad_norm="train_grad_norm",
)

TENSORBOARD = (TUTORIAL, PREFIXED, SUFFIXED, GROUPED)
BY_STEP = (*TENSORBOARD, LIGHTNING, SPREADSHEET, FAIRSEQ, OWN_LOOP)
BY_EPOCH = (KERAS, TIMM, DEIT, TUTORIAL)
