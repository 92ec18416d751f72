import lightning
import pytest
import torch
import transformers
from reading import ask, samples
from torch_jobs import Net, assert_describes, batch, loss_of

import trainrules


def values_of(folder, name, mode="train"):
    found = (one for one in samples(folder) if (one["name"], one["mode"]) == (name, mode))
    return {one["step"]: one.get("value", one) for one in found}


class Module(lightning.LightningModule):
    def __init__(self, at_batch):
        super().__init__()
        self.net = Net()
        self.at_batch, self.losses = at_batch, []

    def training_step(self, batch, index):
        self.at_batch(index)
        loss = loss_of(self.net, *batch)
        self.losses.append(loss.item())
        self.log("train_loss", loss)
        return loss

    def validation_step(self, batch, index):
        self.log("val_loss", loss_of(self.net, *batch))

    def on_before_optimizer_step(self, optimizer):
        self.gradient = self.net.fc2.weight.grad.clone()

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), 0.01)


def fit_lightning(callbacks, at_batch=lambda _: None, **settings):
    torch.manual_seed(0)
    module = Module(at_batch)
    data = torch.utils.data.DataLoader([batch("cpu") for _ in range(6)], batch_size=None)
    trainer = lightning.Trainer(
        accelerator="cpu",
        callbacks=callbacks,
        max_epochs=2,
        accumulate_grad_batches=2,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(module, data, data, **settings)
    return module, trainer


@pytest.mark.filterwarnings("ignore")
def test_lightning_saves_its_own_values_and_trains_as_without(tmp_path):
    plain, _ = fit_lightning([])
    module, trainer = fit_lightning([trainrules.LightningCallback(tmp_path, interval=5)])
    assert module.losses == plain.losses
    assert all(map(torch.equal, module.state_dict().values(), plain.state_dict().values()))
    means = [sum(module.losses[start : start + 2]) / 2 for start in range(0, 12, 2)]
    assert values_of(tmp_path, "loss") == dict(enumerate(means))
    assert_describes(values_of(tmp_path, "gradients/net.fc2.weight")[5], module.gradient)
    assert list(values_of(tmp_path, "activations/net.act.relu")) == [0, 5]
    evaluated = values_of(tmp_path, "val_loss", "eval")
    assert (list(evaluated), evaluated[5]) == ([2, 5], trainer.callback_metrics["val_loss"].item())
    assert values_of(tmp_path, "train_loss", "eval") == {}


@pytest.mark.filterwarnings("ignore")
def test_lightning_stops_with_a_checkpoint_and_resumes_its_count(tmp_path, poll_at_once):
    callback = trainrules.LightningCallback(tmp_path)
    _, trainer = fit_lightning([callback], lambda index: index == 4 and ask(tmp_path, "stop"))
    assert trainer.global_step == 3
    resumed = trainrules.LightningCallback(tmp_path / "resumed")
    fit_lightning([resumed], ckpt_path=tmp_path / "checkpoint-3.ckpt")
    assert min(values_of(tmp_path / "resumed", "loss")) == 3


def fit_transformer(folder, callbacks):
    torch.manual_seed(0)
    config = transformers.GPT2Config(vocab_size=20, n_positions=8, n_embd=8, n_layer=1, n_head=2)
    data = [{"input_ids": row, "labels": row} for row in torch.randint(20, (16, 8))]
    arguments = transformers.TrainingArguments(
        folder,
        max_steps=4,
        per_device_train_batch_size=2,
        gradient_accumulation_steps=2,
        logging_steps=1,
        eval_strategy="steps",
        eval_steps=2,
        save_strategy="no",
        report_to=[],
        disable_tqdm=True,
        use_cpu=True,
    )
    trainer = transformers.Trainer(
        transformers.GPT2LMHeadModel(config),
        arguments,
        train_dataset=data,
        eval_dataset=data,
        callbacks=callbacks,
    )
    trainer.train()
    return trainer


def test_hugging_face_saves_its_own_values_and_trains_as_without(tmp_path):
    plain = fit_transformer(tmp_path / "plain", [])
    run = tmp_path / "run"
    trainer = fit_transformer(tmp_path / "out", [trainrules.HuggingFaceCallback(run, interval=2)])
    assert all(map(torch.equal, trainer.model.parameters(), plain.model.parameters()))

    def logged(key):
        lines = trainer.state.log_history
        return {line["step"] - 1: pytest.approx(line[key]) for line in lines if key in line}

    assert len(logged("loss")) == 4
    assert values_of(run, "loss") == logged("loss")
    assert values_of(run, "learning_rate") == logged("learning_rate")
    assert values_of(run, "loss", "eval") == logged("eval_loss")
    assert list(values_of(run, "activations/transformer.h.0.mlp.c_fc")) == [0, 2]


def test_hugging_face_stops_with_a_checkpoint(tmp_path, poll_at_once):
    class Asker(transformers.TrainerCallback):
        def on_step_begin(self, *_, **__):
            ask(tmp_path, "stop")

    trainer = fit_transformer(tmp_path / "out", [trainrules.HuggingFaceCallback(tmp_path), Asker()])
    assert trainer.state.global_step == 1
    assert (tmp_path / "out/checkpoint-1/model.safetensors").exists()
