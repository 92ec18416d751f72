"""smdebug's KerasHook on Keras 3 and TensorFlow."""

import itertools

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers
from numpy.testing import assert_allclose, assert_array_equal

import trainrules
import trainrules.smdebug.tensorflow as smd
from trainrules import control

# It must come before TensorFlow's first operation.
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)

TRAIN, EVAL, PREDICT = smd.modes.TRAIN, smd.modes.EVAL, smd.modes.PREDICT
X = np.random.default_rng(0).normal(size=(32, 4)).astype("float32")
Y = X[:, :2] * 2
RATE = 0.125


@pytest.fixture(autouse=True)
def no_warnings(caplog):
    """A hook swallows its errors, so its log is where they show."""
    yield
    assert [one.message for one in caplog.get_records("call") if one.name == "trainrules"] == []


def everything(folder, interval=2, **settings):
    schedule = smd.SaveConfig(save_interval=interval)
    return smd.KerasHook(folder, save_all=True, save_config=schedule, **settings)


def sequential(dtype=None, optimizer=None, **options):
    keras.utils.set_random_seed(0)
    model = keras.Sequential(
        [
            keras.Input((4,)),
            layers.Dense(6, "relu", name="hidden", dtype=dtype),
            layers.Dropout(0.25, name="drop", dtype=dtype),
            layers.Dense(2, name="out"),
        ]
    )
    model.compile(
        optimizer or keras.optimizers.SGD(RATE, name="sgd"), "mse", metrics=["mae"], **options
    )
    return model


def fit(model, *callbacks, x=X, y=Y, **options):
    return model.fit(
        x, y, 8, shuffle=False, verbose=0, callbacks=list(callbacks), **options
    ).history


def assert_same_weights(model, other):
    for weight, other_weight in zip(model.get_weights(), other.get_weights(), strict=True):
        assert_array_equal(weight, other_weight)


def saved_at(trial, step, mode=TRAIN, worker=None):
    names = trial.tensor_names(step=step, mode=mode)
    return {name: trial.tensor(name).value(step, mode, worker) for name in names}


def assert_chained(saved, *names):
    for before, after in itertools.pairwise(names):
        assert_array_equal(saved[f"{before}/outputs"], saved[f"{after}/inputs"], strict=True)


class Kernels(keras.callbacks.Callback):
    """The last layer's kernel after each step."""

    def __init__(self):
        self.after = []

    def on_train_batch_end(self, batch, logs=None):
        self.after.append(self.model.layers[-1].kernel.numpy())

    def gradient_of(self, step):
        return (self.after[step - 1] - self.after[step]) / RATE


@pytest.mark.parametrize("options", [{}, {"run_eagerly": True}, {"jit_compile": True}])
def test_fit_saves_the_values_of_keras_and_trains_the_same(tmp_path, options):
    model, plain, kernels = sequential(**options), sequential(**options), Kernels()
    history = fit(model, everything(tmp_path), kernels)
    assert history == fit(plain)
    assert_same_weights(model, plain)

    trial = smd.create_trial(tmp_path)
    saved = saved_at(trial, 2)
    assert_array_equal(saved["model_input"], X[16:24])
    assert_array_equal(trial.labels(2, TRAIN)[0], Y[16:24])
    assert_array_equal(saved["out/weights/out/kernel:0"], kernels.after[2])
    assert_allclose(saved["gradients/out/kernelGrad"], kernels.gradient_of(2), atol=1e-5)
    assert_chained(saved, "hidden", "drop", "out")
    assert_array_equal(saved["out/outputs"], saved["predictions"])
    assert saved["sgd/iteration:0"] == [3]
    assert trial.tensor("loss").steps() == [0, 2, 3]
    assert trial.tensor("mae").value(3) == history["mae"]
    assert trial.tensor_names(collection="biases") == [
        "hidden/weights/hidden/bias:0",
        "out/weights/out/bias:0",
    ]


def test_defaults_validation_and_a_dataset_of_unknown_length(tmp_path):
    model, hook = sequential(), smd.KerasHook(tmp_path)
    data = tf.data.Dataset.from_tensor_slices((X, Y)).batch(8).filter(lambda x, y: True)
    history = fit(model, hook, x=data, y=None, epochs=2, validation_data=(X[:16], Y[:16]))
    trial = smd.create_trial(tmp_path)
    assert trial.tensor_names() == ["loss", "mae", "val_loss", "val_mae"]
    assert trial.tensor("loss").steps(TRAIN) == [0, 3, 7]
    assert [trial.tensor("loss").value(step, TRAIN)[0] for step in (3, 7)] == history["loss"]
    assert trial.tensor("val_loss").values() == dict(zip((5, 11), history["val_loss"], strict=True))
    assert trial.tensor("loss").value(3, EVAL) == history["val_loss"][1]


def test_evaluate_and_predict_with_several_steps_in_an_execution(tmp_path):
    model, plain = (sequential(steps_per_execution=3) for _ in range(2))
    hook = everything(tmp_path, interval=1)
    fit(model, hook)
    fit(plain)
    assert_same_weights(model, plain)
    loss, _ = model.evaluate(X, Y, 8, verbose=0, callbacks=[hook])
    predictions = model.predict(X, 8, verbose=0, callbacks=[hook])
    assert_array_equal(predictions, plain.predict(X, 8, verbose=0))
    trial = smd.create_trial(tmp_path)
    assert trial.modes() == [TRAIN, EVAL, PREDICT]
    assert trial.tensor("loss").value(1, EVAL) == loss
    assert_array_equal(trial.inputs(0, EVAL)[0], X[16:24])
    assert_array_equal(trial.predictions(1, PREDICT)[0], predictions[24:])
    model.save(tmp_path / "model.keras")


def test_a_functional_model_with_two_inputs_and_an_lstm(tmp_path):
    def build():
        keras.utils.set_random_seed(0)
        words, extra = keras.Input((5,), dtype="int32"), keras.Input((4,))
        state = layers.LSTM(3, name="lstm")(layers.Embedding(7, 4, name="embed")(words))
        joined = layers.Concatenate(name="join")([state, extra])
        model = keras.Model([words, extra], layers.Dense(2, name="out")(joined))
        model.compile("sgd", "mse")
        return model

    inputs = [np.arange(160, dtype="int32").reshape(32, 5) % 7, X]
    model, plain = build(), build()
    fit(model, everything(tmp_path), x=inputs)
    fit(plain, x=inputs)
    assert_same_weights(model, plain)
    trial = smd.create_trial(tmp_path)
    saved = saved_at(trial, 0)
    assert_chained(saved, "embed", "lstm")
    assert_array_equal(saved["lstm/outputs"], saved["join/inputs_0"])
    assert_array_equal(trial.inputs(0)[1], X[:8])
    assert saved["gradients/embed/embeddingsGrad"].shape == (7, 4)
    assert saved["gradients/lstm/lstm_cell/recurrent_kernelGrad"].any()
    assert not trial.tensor_names(regex="lstm_cell/.*puts")


class Twice(keras.Model):
    def __init__(self, hook):
        super().__init__()
        self.shared, self.out = layers.Dense(4, name="shared"), layers.Dense(2, name="out")
        self.save_tensor = lambda *arguments: hook.save_tensor(*arguments)

    def call(self, inputs):
        self.save_tensor("doubled", inputs * 2, "mine")
        return self.out(self.shared(self.shared(inputs)))


def test_a_subclassed_model_with_chosen_collections(tmp_path):
    hook = smd.KerasHook(tmp_path, include_collections=["layers", "gradients", "mine", "last"])
    model = Twice(hook)
    hook.get_collection("layers").include("shared")
    hook.get_collection("gradients").reduction_config = smd.ReductionConfig(["std"])
    hook.get_collection("last").add_keras_layer(model.out)
    model.compile(hook.wrap_optimizer(keras.optimizers.SGD()), "mse")
    fit(model, hook)
    trial = smd.create_trial(tmp_path)
    assert trial.tensor_names(collection="last") == ["out/outputs"]
    assert len(trial.tensor_names(collection="layers")) == 4
    first, second = (trial.tensor(f"shared/{one}").value(0) for one in ("outputs", "call_1/inputs"))
    assert_array_equal(first, second)
    assert_array_equal(trial.tensor("doubled").value(0), X[:8] * 2)
    assert trial.tensor("gradients/out/kernelGrad").reduction_values(0)["std", False] > 0


@pytest.mark.parametrize("kind", ["float16", "bfloat16"])
def test_mixed_precision_saves_unscaled_gradients(tmp_path, kind):
    def build():
        optimizer = keras.optimizers.SGD(RATE)
        if kind == "float16":
            optimizer = keras.optimizers.LossScaleOptimizer(optimizer, initial_scale=256.0)
        return sequential(f"mixed_{kind}", optimizer)

    model, plain, kernels = build(), build(), Kernels()
    fit(model, everything(tmp_path), kernels)
    fit(plain)
    assert_same_weights(model, plain)
    saved = saved_at(smd.create_trial(tmp_path), 2)
    assert_chained(saved, "hidden", "drop", "out")
    assert_allclose(saved["gradients/out/kernelGrad"], kernels.gradient_of(2), atol=1e-5)
    assert saved.get("loss_scale") == (256 if kind == "float16" else None)


def test_mirrored_strategy(tmp_path):
    def build():
        with tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"]).scope():
            return sequential()

    model, plain, kernels = build(), build(), Kernels()
    hook = everything(tmp_path / "all", include_workers="all")
    assert fit(model, hook, kernels) == fit(plain)
    assert_same_weights(model, plain)
    model.evaluate(X, Y, 8, verbose=0, callbacks=[everything(tmp_path / "one")])
    predictions = model.predict(X[:8], 8, verbose=0, callbacks=[hook])

    trial = smd.create_trial(tmp_path / "all")
    assert [worker[-5:] for worker in trial.workers()] == ["CPU:0", "CPU:1"]
    replicas = [saved_at(trial, 2, worker=worker) for worker in trial.workers()]
    assert_array_equal(np.concatenate([one["model_input"] for one in replicas]), X[16:24])
    assert_array_equal(replicas[1]["labels"], Y[20:24])
    assert_array_equal(replicas[1]["out/weights/out/kernel:0"], kernels.after[2])
    summed = sum(one["gradients/out/kernelGrad"] for one in replicas)
    assert_allclose(summed, kernels.gradient_of(2), atol=1e-5)
    assert_array_equal(
        saved_at(trial, 0, PREDICT, trial.workers()[1])["predictions"], predictions[4:]
    )
    one = smd.create_trial(tmp_path / "one")
    assert one.workers() == ["worker_0"]
    assert_array_equal(one.inputs(0)[0], X[:4])


@pytest.mark.parametrize("wrap", [lambda function: function, tf.function])
def test_a_tape(tmp_path, wrap):
    def train(hook):
        model, optimizer = sequential(), keras.optimizers.Adam(name="adam")
        if hook:
            hook.register_model(model)
            optimizer = hook.wrap_optimizer(optimizer)

        @wrap
        def step(x, y):
            kernel = tf.identity(model.layers[-1].kernel)
            with hook.wrap_tape(tf.GradientTape()) if hook else tf.GradientTape() as tape:
                loss = tf.reduce_mean((model(x, training=True) - y) ** 2)
            gradients = tape.gradient(loss, model.trainable_variables)
            optimizer.apply_gradients(zip(gradients, model.trainable_variables, strict=True))
            if hook:
                hook.record_tensor_value("doubled", loss * 2)
            return loss, gradients[2], kernel

        return model, [step(X[at : at + 8], Y[at : at + 8]) for at in range(0, 32, 8)]

    model, seen = train(everything(tmp_path))
    assert_same_weights(model, train(None)[0])
    trial = smd.create_trial(tmp_path)
    assert trial.steps(TRAIN) == [0, 2]
    saved, (loss, gradient, kernel) = saved_at(trial, 2), seen[2]
    assert (saved["loss"], saved["doubled"], saved["adam/iteration:0"]) == (loss, loss * 2, 2)
    assert_array_equal(saved["gradients/out/kernelGrad"], gradient)
    assert_array_equal(saved["weights/out/kernel:0"], kernel)
    assert_array_equal(saved["model_input"], X[16:24])
    assert_chained(saved, "hidden", "drop", "out")


def test_two_models_and_tapes_in_one_profiled_step(tmp_path):
    first, second = (
        keras.Sequential([keras.Input((4,)), layers.Dense(4, name="same")], name=name)
        for name in ("first", "second")
    )
    hook = everything(tmp_path)
    with hook.profiler():
        with hook.wrap_tape(tf.GradientTape()):
            first(X)
        with hook.wrap_tape(tf.GradientTape()) as tape:
            loss = tf.reduce_sum(second(first(X)))
        gradients = tape.gradient(loss, [first.weights[0], second.weights[0]])
    saved = saved_at(smd.create_trial(tmp_path), 0)
    assert_chained(saved, "same", "second/same")
    assert_array_equal(saved["gradients/same/kernelGrad"], gradients[0])
    assert_array_equal(saved["gradients/second/same/kernelGrad"], gradients[1])


def test_dead_relus_end_in_an_alert_that_names_the_layer(tmp_path):
    model = sequential()
    model.layers[0].name = "relu"
    model.layers[0].bias.assign(np.full(6, -50.0))
    schedule = smd.SaveConfig(save_interval=1)
    fit(model, smd.KerasHook(tmp_path, include_collections=["layers"], save_config=schedule))
    alerts = {one.rule: one for one in trainrules.run(tmp_path).alerts}
    assert alerts["dead_relu"].series[0]["name"] == "relu/outputs"


def test_a_watcher_can_stop_fit(tmp_path, caplog):
    hook = smd.KerasHook(tmp_path)
    (tmp_path / control.FILE_NAME).write_text('{"version": 1, "ask": "stop"}\n')
    fit(sequential(), hook, epochs=3)
    assert (hook.step, len(caplog.messages)) == (0, 1)
    caplog.clear()
