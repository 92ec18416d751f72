"""What all hooks do: count steps, keep collections, and decide what is saved when."""

import atexit
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np

from trainrules.control import Control
from trainrules.profiling import Profile, Profiler, read_profiler_config
from trainrules.recorders import Framework
from trainrules.safety import Guard, logger
from trainrules.smdebug.core.collection import Collection, as_list
from trainrules.smdebug.core.json_config import config_path, read_hook_config
from trainrules.smdebug.core.modes import ModeKeys, as_mode
from trainrules.smdebug.core.output import Arrays, Moment, Output, Wish, Worker
from trainrules.smdebug.core.reduction_config import ReductionConfig
from trainrules.smdebug.core.save_config import DEFAULT_INTERVAL, SaveConfig, SaveConfigMode

Self = TypeVar("Self", bound="BaseHook")
Owner = tuple[Any, str]  # A module or variable, and which of its tensors is meant.

_WHOLE = ReductionConfig(save_raw_tensor=True)
_NEVER_REDUCED = ("losses", "metrics", "sm_metrics")


class BaseHook:
    """Mistakes in its settings raise at once. A fault during training only warns."""

    _FRAMEWORK: ClassVar[Framework | None] = None
    _ARRAYS: ClassVar[Arrays] = Arrays()
    _INTERVAL: ClassVar[int] = DEFAULT_INTERVAL
    _PATTERNS: ClassVar[Mapping[str, str | None]] = {}  # The built-in collections.
    _ALWAYS_INCLUDED: ClassVar[tuple[str, ...]] = ("losses",)
    _NARROWED_BY_PATTERNS: ClassVar[tuple[str, ...]] = ()
    _REDUCES: ClassVar[bool] = True

    def __init__(
        self,
        out_dir: str | os.PathLike[str] | None = None,
        export_tensorboard: bool = False,
        tensorboard_dir: str | os.PathLike[str] | None = None,
        dry_run: bool = False,
        reduction_config: ReductionConfig | None = None,
        save_config: Any = None,
        include_regex: str | Iterable[str] | None = None,
        include_collections: str | Iterable[str] | None = None,
        save_all: bool = False,
        include_workers: str = "one",
    ) -> None:
        if out_dir is None or "://" in str(out_dir):
            raise ValueError(f"out_dir must be a local folder, not {out_dir!r}")
        if include_workers not in ("one", "all"):
            raise ValueError(f"include_workers must be 'one' or 'all', not {include_workers!r}")
        if not isinstance(reduction_config, ReductionConfig | None):
            raise TypeError(f"reduction_config must be a ReductionConfig, not {reduction_config!r}")
        self.out_dir = str(Path(out_dir).expanduser().absolute())
        self.tensorboard_dir = None
        if export_tensorboard:
            folder = Path(tensorboard_dir or Path(self.out_dir, "tensorboard"))
            self.tensorboard_dir = str(folder.expanduser().absolute())
        self.dry_run = dry_run
        self.reduction_config = reduction_config or _WHOLE
        self.save_config = SaveConfig.parse(save_config)
        self.include_workers = include_workers
        self.include_collections = list(
            dict.fromkeys([*as_list(include_collections), *self._ALWAYS_INCLUDED])
        )
        self.save_all = save_all or "all" in self.include_collections
        self.mode = ModeKeys.GLOBAL
        self.step = -1
        self.mode_steps = dict.fromkeys(ModeKeys, -1)

        self._collections = {
            name: Collection(name, self._PATTERNS[name]) for name in self._PATTERNS
        }
        self.get_collection("all").include([".*"] if self.save_all else [])
        self.get_collection("default").include(include_regex or ())
        self._moment = Moment(0, "global", 0)
        self._due: list[Collection] = []
        self._held: dict[str, tuple[Any, list[str]]] = {}
        self._unmatched = set(self.include_collections) - self._collections.keys()
        self._collections |= {name: Collection(name) for name in sorted(self._unmatched)}
        self._outputs: list[Output] | None = None
        self._closed = False
        self._guard = Guard("the hook failed to save something")
        self.control = Control(self.out_dir)
        self._requested_steps = 0
        self._saves_everything = False
        self._stop_requested = False
        self._profiles, profile_dir = read_profiler_config()
        self._profile_dir = profile_dir or self.out_dir
        self._profiler: Profiler | None = None
        if not dry_run:
            with self._guard:
                Path(self.out_dir).mkdir(parents=True, exist_ok=True)

    @classmethod
    def create_from_json_file(
        cls: type[Self],
        json_file_path: str | os.PathLike[str] | None = None,
        *,
        out_dir: str | os.PathLike[str] | None = None,
    ) -> Self:
        """The default file is $SMDEBUG_CONFIG_FILE_PATH, or else where SageMaker puts it."""
        config = read_hook_config(config_path(json_file_path), cls._INTERVAL)
        if out_dir:
            config.arguments["out_dir"] = out_dir
        hook = cls(**config.arguments)
        for configured in config.collections:
            collection = hook.get_collection(configured.name)
            collection.include(configured.include_regex)
            collection.save_config = configured.save_config
            collection.reduction_config = configured.reduction_config
            collection.save_histogram = configured.save_histogram
        return hook

    def set_profiles(self, profiles: Iterable[Profile]) -> None:
        """Replaces those of the profiler's config. Call it before the first step."""
        self._profiles = list(profiles)

    @property
    def stop_requested(self) -> bool:
        """Whether this process has seen a watcher's request to stop."""
        return self._stop_requested

    def get_collection(self, name: str, create: bool = True) -> Collection:
        if create and name not in self._collections:
            self._collections[name] = Collection(name)
        return self._collections[name]

    def get_collections(self) -> dict[str, Collection]:
        return self._collections

    def add_collection(self, collection: Collection) -> None:
        self._collections[collection.name] = collection

    def set_mode(self, mode: ModeKeys) -> None:
        """Applies from the next step on."""
        self.mode = as_mode(mode)
        if self.step < 0:
            self._moment = Moment(0, self.mode.word, 0)

    def should_save_tensor_or_collection(self, tensor_name: str, collection_name: str) -> bool:
        """Whether the current step saves that tensor, as a member of that collection or another."""
        if any(one.name == collection_name for one in self._due):
            collection = self._collections[collection_name]
            if not collection.include_regex:
                return True
        return self._wants(tensor_name, collection_name if self._NARROWED_BY_PATTERNS else None)

    def save_scalar(
        self, name: str, value: Any, sm_metric: bool = False, timestamp: float | None = None
    ) -> None:
        """Saves a number as `scalar/<name>` at the current step, whatever the schedule."""
        with self._guard:
            tensor = self._ARRAYS.hold(value)
            if np.prod(tuple(tensor.shape)) != 1:
                raise TypeError(f"the scalar {name!r} has the shape {tuple(tensor.shape)}")
            name = f"scalar/{name}"
            wish = Wish(["sm_metrics"] if sm_metric else [], tensorboard_tag=name)
            number = np.asarray(self._ARRAYS.copy(tensor)).reshape(1)
            for output in self._open():
                output.save(name, number, wish, self._moment, timestamp)

    def save_tensor(
        self,
        tensor_name: str,
        tensor_value: Any,
        collections_to_write: str | Iterable[str] = "default",
    ) -> None:
        """Saves it whole if those collections' schedule has this step.

        If not, the last value given is kept for their next step, or for `close`.
        """
        with self._guard:
            names = as_list(collections_to_write)
            for name in names:
                self.get_collection(name).add_tensor_name(tensor_name)
            self._held[tensor_name] = (self._ARRAYS.hold(tensor_value), names)
            self._release(tensor_name)

    def flush(self) -> None:
        """Returns when all that has been saved is in the files."""
        for output in self._outputs or ():
            output.writer.flush()

    def close(self) -> None:
        """Ends the files. It runs by itself when the program ends."""
        self._finish()
        for output in self._outputs or ():
            output.writer.close("stopped" if self._stop_requested else None)

    def __deepcopy__(self: Self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """What is pickled with a model must not write into this job's folder when it is loaded."""
        return type(self), (self.out_dir, False, None, True)

    # For the frameworks' hooks.

    def _process(self) -> tuple[int, int]:
        """This process's rank, and the number of processes."""
        return 0, 1

    def _replica_names(self) -> list[str]:
        """The workers of this process."""
        return [f"worker_{self._process()[0]}"]

    @property
    def _writes(self) -> bool:
        if self.dry_run or self._closed:
            return False
        return self.include_workers == "all" or self._process()[0] == 0

    def _begin_step(self) -> None:
        if self._closed:
            return
        for name in list(self._held):
            self._release(name)
        self.step += 1
        self.mode_steps[self.mode] += 1
        self.mode_steps[ModeKeys.GLOBAL] = self.step
        self._moment = Moment(self.step, self.mode.word, self.mode_steps[self.mode])
        if self._profiler is None:
            profiles = () if self.dry_run else self._profiles
            rank = self._process()[0]
            self._profiler = Profiler(self._profile_dir, self._FRAMEWORK, profiles, rank=rank)
        self._take_requests(self._profiler)
        self._saves_everything = self._requested_steps > 0
        self._requested_steps = max(self._requested_steps - 1, 0)
        self._due = [one for one in self._included() if self._is_scheduled(one)]
        self._open()
        self._profiler.begin_step(self._moment.mode_step, self._moment.mode)

    def _begin_phase(self, name: str | None) -> None:
        if self._profiler is not None:
            self._profiler.begin_phase(name)

    def _end_step(self) -> None:
        if self._profiler is not None:
            self._profiler.end_step()

    def _take_requests(self, profiler: Profiler) -> None:
        for request in () if self.dry_run else self.control.poll():
            if request.ask == "profile":
                profiler.request(request.steps)
            elif not self._can_obey_alone():
                logger.warning("trainrules: in a job of several processes, this hook ignores that")
            elif request.ask == "tensors":
                self._requested_steps = request.steps
            else:
                self._stop_requested = True

    def _can_obey_alone(self) -> bool:
        """Processes see a request at different steps, and one that stops holds up the rest."""
        return self._process()[1] == 1

    def _included(self) -> list[Collection]:
        if self.dry_run or self._closed:
            return []
        return [
            one
            for name, one in self._collections.items()
            if self.save_all
            or name in self.include_collections
            or (name == "default" and (one.include_regex or one.tensor_names))
        ]

    def _is_scheduled(self, collection: Collection) -> bool:
        mode = as_mode(self._moment.mode)
        own = collection.save_config.mode_save_configs[mode] if collection.save_config else None
        schedule = own or self.save_config.mode_save_configs[mode] or SaveConfigMode(self._INTERVAL)
        return schedule.should_save_step(self._moment.mode_step)

    def _holds(self, one: Collection, name: str, role: str | None, owner: Owner | None) -> bool:
        """`role` is the built-in collection that the framework puts the tensor in."""
        if one.name in self._NARROWED_BY_PATTERNS and name not in one.tensor_names:
            return one.name == role and (not one.include_regex or one.holds(name, owner))
        return one.name == role or one.holds(name, owner)

    def _wants(self, name: str, role: str | None = None, owner: Owner | None = None) -> bool:
        return self._saves_everything or any(
            self._holds(one, name, role, owner) for one in self._due
        )

    def _save(
        self,
        name: str,
        value: Any,
        role: str | None = None,
        owner: Owner | None = None,
        *,
        replica: int | None = None,
        also: Iterable[str] = (),
    ) -> None:
        """Saves what the collections that are due ask for, as one replica's or as every one's."""
        members = [
            one
            for one in self._collections.values()
            if one.name in also or self._holds(one, name, role, owner)
        ]
        due = [one for one in members if one in self._due]
        if due or self._saves_everything:
            with self._guard:
                self._write(name, self._ARRAYS.hold(value), members, due, replica)

    def _write(
        self,
        name: str,
        tensor: Any,
        members: list[Collection],
        due: list[Collection],
        replica: int | None = None,
        *,
        whole: bool = False,
    ) -> None:
        self._unmatched.difference_update(one.name for one in members)
        is_figure = any(one.name in _NEVER_REDUCED for one in members)
        configs = [one.reduction_config or self.reduction_config for one in due]
        if is_figure or not self._REDUCES:
            configs = [_WHOLE]
        charted = [one.name for one in due if one.save_histogram]
        tag = f"{min(charted, key='all'.__eq__)}/{name}" if charted else None
        wish = Wish(
            sorted(one.name for one in members),
            whole or self._saves_everything or any(one.save_raw_tensor for one in configs),
            list(dict.fromkeys(reduction for one in configs for reduction in one.chosen())),
            any(one.save_shape for one in configs),
            name if np.prod(tuple(tensor.shape)) == 1 else tag,
        )
        for number, output in enumerate(self._open()):
            if replica in (None, number):
                output.save(name, tensor, wish, self._moment)

    def _save_loss_scale(self, scale: float) -> None:
        """It tells the rules that a gradient which overflows now and then is no fault."""
        if self._saves_everything or any(one.name in ("gradients", "all") for one in self._due):
            for output in self._open():
                output.save("loss_scale", np.array(scale), Wish(["loss_scale"]), self._moment)

    def _release(self, name: str, *, at_once: bool = False) -> None:
        """Writes a tensor of `save_tensor`, if its time has come."""
        tensor, names = self._held[name]
        named = [self._collections[one] for one in names]
        is_due = self.step >= 0 and (self._saves_everything or any(map(self._is_scheduled, named)))
        if is_due or at_once:
            del self._held[name]
            members = [one for one in self._collections.values() if one.holds(name)]
            with self._guard:
                self._write(name, tensor, members, named, whole=True)

    def _open(self) -> list[Output]:
        """Not before the first step, since a script may learn its rank after making the hook."""
        if self._outputs is None:
            self._outputs = []
            rank, processes = self._process()
            names = self._replica_names() if self._writes else []
            if self.include_workers == "one":
                names, processes = ["worker_0"][: len(names)], 1
            tensorboard = Path(self.tensorboard_dir) if self.tensorboard_dir else None
            for number, name in enumerate(names):
                worker = Worker(name, rank * len(names) + number, processes * len(names))
                self._outputs.append(Output(Path(self.out_dir), worker, self._ARRAYS, tensorboard))
                self._outputs[-1].writer.before_close = self._finish
            # It runs before the writers' own, as it is registered later.
            atexit.register(self.close)
        return self._outputs

    def _finish(self) -> None:
        if self._closed:
            return
        for name in list(self._held):
            self._release(name, at_once=True)
        self._closed = True
        self._due, self._saves_everything = [], False
        atexit.unregister(self.close)
        if self._profiler is not None:
            self._profiler.end_step()
            self._profiler.close()
        for name in sorted(self._unmatched) if self._outputs else ():
            logger.warning("trainrules: no tensor was saved in the collection %r", name)
