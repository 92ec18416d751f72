"""What is saved of a tensor: all of it, figures that stand for it, or its shape."""

from collections.abc import Iterable

from trainrules.smdebug.core.reductions import NORMS, REDUCTIONS, Reduction


def _checked(what: str, names: Iterable[str] | None, allowed: tuple[str, ...]) -> list[str]:
    chosen = [names] if isinstance(names, str) else list(names or ())
    for name in chosen:
        if name not in allowed:
            raise ValueError(f"{what}: {name!r} is none of {', '.join(allowed)}")
    return chosen


class ReductionConfig:
    def __init__(
        self,
        reductions: Iterable[str] | None = None,
        abs_reductions: Iterable[str] | None = None,
        norms: Iterable[str] | None = None,
        abs_norms: Iterable[str] | None = None,
        save_raw_tensor: bool = False,
        save_shape: bool = False,
    ) -> None:
        self.reductions = _checked("reductions", reductions, REDUCTIONS)
        self.abs_reductions = _checked("abs_reductions", abs_reductions, REDUCTIONS)
        self.norms = _checked("norms", norms, NORMS)
        self.abs_norms = _checked("abs_norms", abs_norms, NORMS)
        self.save_raw_tensor = save_raw_tensor
        self.save_shape = save_shape

    def chosen(self) -> list[Reduction]:
        return [Reduction(name, False) for name in self.reductions + self.norms] + [
            Reduction(name, True) for name in self.abs_reductions + self.abs_norms
        ]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ReductionConfig) and vars(self) == vars(other)

    def __repr__(self) -> str:
        return f"ReductionConfig({', '.join(f'{k}={v}' for k, v in vars(self).items() if v)})"
