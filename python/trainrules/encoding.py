"""The bytes of the hook's event files. docs/python.md describes the format.

The few messages are encoded by hand, since frameworks pin conflicting versions of protobuf.
"""

import functools
import math
import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, TypeAlias

import google_crc32c
import numpy as np

from trainrules.values import STATISTICS, Array, Bits, Mode, Origin, Saved, Statistics

FORMAT_VERSION = 1
Outcome: TypeAlias = Literal["finished", "stopped", "failed"]

# In both Event and Summary.Value. TensorBoard passes over a field that it does not know.
_OWN_FIELD = 500
_MODES = {"train": 1, "eval": 2, "predict": 3, "global": 4}
_OUTCOMES = {"finished": 1, "stopped": 2, "failed": 3}
# TensorFlow's DataType.
_DTYPES = {
    "": 0,
    "float32": 1,
    "float64": 2,
    "int32": 3,
    "uint8": 4,
    "int16": 5,
    "int8": 6,
    "str": 7,
    "complex64": 8,
    "int64": 9,
    "bool": 10,
    "bfloat16": 14,
    "uint16": 17,
    "complex128": 18,
    "float16": 19,
    "uint32": 22,
    "uint64": 23,
    "float8_e5m2": 24,
    "float8_e4m3fn": 25,
    "float8_e4m3fnuz": 26,
    "float8_e5m2fnuz": 28,
}
_LONGEST_NAME = 4096
_FLOAT32_MAX = float(np.finfo(np.float32).max)
# A larger tensor gets a record to itself, which readers reduce without loading it.
_SHARED_RECORD_BYTES = 1 << 16


def _varint(number: int) -> bytes:
    number &= (1 << 64) - 1
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


@functools.cache
def _key(field: int, wire_type: int) -> bytes:
    return _varint(field << 3 | wire_type)


def _integer(field: int, number: int) -> bytes:
    return _key(field, 0) + _varint(number)


def _double(field: int, number: float) -> bytes:
    return _key(field, 1) + struct.pack("<d", number)


def _start(field: int, length: int) -> bytes:
    return _key(field, 2) + _varint(length)


def _bytes(field: int, content: bytes) -> bytes:
    return _start(field, len(content)) + content


def _text(field: int, text: str) -> bytes:
    return _bytes(field, text.encode(errors="replace")) if text else b""


def _checksum(parts: Iterable[bytes]) -> bytes:
    crc = functools.reduce(google_crc32c.extend, parts, 0)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def _record(*parts: bytes) -> bytes:
    length = struct.pack("<Q", sum(map(len, parts)))
    return b"".join((length, _checksum([length]), *parts, _checksum(parts)))


def header_record(time: float, worker: str, rank: int, workers: int) -> bytes:
    header = _integer(1, FORMAT_VERSION) + _text(2, worker) + _integer(3, rank)
    header += _integer(4, workers)
    return _record(
        _double(1, time), _text(3, "brain.Event:2"), _bytes(_OWN_FIELD, _bytes(1, header))
    )


def dropped_record(time: float, step: int, saves: int) -> bytes:
    return _record(_double(1, time), _integer(2, step), _bytes(_OWN_FIELD, _integer(4, saves)))


def end_record(time: float, step: int, outcome: Outcome) -> bytes:
    end = _integer(5, _OUTCOMES[outcome])
    return _record(_double(1, time), _integer(2, step), _bytes(_OWN_FIELD, end))


@functools.lru_cache(maxsize=4096)
def _type_and_shape(dtype: str, shape: tuple[int, ...]) -> bytes:
    sizes = b"".join(_bytes(2, _integer(1, size)) for size in shape)
    return _integer(1, _DTYPES.get(dtype, 0)) + _bytes(2, sizes)


def _tensor(array: Array, dtype: str) -> bytes:
    if array.dtype.kind in "OSU":
        items = (item if isinstance(item, bytes) else str(item).encode() for item in array.flat)
        return _type_and_shape("str", array.shape) + b"".join(_bytes(8, item) for item in items)
    if dtype not in _DTYPES:
        raise TypeError(f"a tensor of type {dtype} cannot be saved")
    if array.dtype.byteorder == ">":
        array = array.byteswap()
    return _type_and_shape(dtype, array.shape) + _bytes(4, array.tobytes())


def _statistics(statistics: Statistics) -> bytes:
    encoded = _bytes(4, _type_and_shape(statistics.dtype, tuple(statistics.shape)))
    if unknown := statistics.figures.keys() - STATISTICS:
        raise ValueError(f"{min(unknown)!r} is none of {', '.join(STATISTICS)}")
    if statistics.figures:
        figures = [statistics.figures.get(name, math.nan) for name in STATISTICS]
        encoded += _bytes(5, struct.pack(f"<{len(figures)}d", *figures))
    for unit in statistics.units:
        shares = _bytes(3, unit.shares.astype("<f4").tobytes())
        encoded += _bytes(6, _double(1, unit.low) + _double(2, unit.high) + shares)
    return encoded


def _origin(origin: Origin) -> bytes:
    encoded = _text(1, origin.op_type) + _text(2, origin.op_name) + _text(3, origin.device)
    for path, line, function, source in origin.stack:
        frame = _text(1, path) + _integer(2, line) + _text(3, function) + _text(4, source)
        encoded += _bytes(4, frame)
    return _bytes(7, encoded)


def _chart_point(number: float) -> bytes:
    if abs(number) > _FLOAT32_MAX:
        number = math.copysign(math.inf, number)
    return _key(2, 5) + struct.pack("<f", number)


def _root_mean_square(statistics: Statistics) -> float | None:
    figures = statistics.figures
    if figures.get("nan_count") or figures.get("inf_count") or figures.get("finite") == 0:
        return math.nan
    if "mean" in figures and "std" in figures:
        return math.hypot(figures["mean"], figures["std"])
    return None


@functools.lru_cache(maxsize=1 << 16)
def _naming(name: str, collections: tuple[str, ...], mode: Mode, end: str) -> tuple[bytes, bytes]:
    """The tag that TensorBoard shows, and the name and collections that the rules go by."""
    if not 0 < len(name.encode(errors="replace")) <= _LONGEST_NAME:
        raise ValueError(f"a name must have 1 to {_LONGEST_NAME} bytes: {name[:40]!r}")
    tag = (f"{mode}/" if mode in ("eval", "predict") else "") + name + end
    own_name = b"" if tag == name else _text(1, name)
    return _text(1, tag), own_name + b"".join(_text(2, one) for one in collections)


def encode_value(saved: Saved, mode: Mode) -> bytes:
    """A Summary.Value, whose ordinary fields hold whatever TensorBoard can show of it."""
    value, tag_end, shown, own = saved.value, "", b"", b""
    if isinstance(value, Statistics):
        own = _statistics(value)
        if (size := _root_mean_square(value)) is not None:
            tag_end, shown = "/rms", _chart_point(size)
    elif isinstance(value, Bits):
        shown = _bytes(8, _tensor(value.array, value.dtype))
    elif isinstance(value, np.ndarray | np.generic):
        array = np.asarray(value)
        tensor = _tensor(array, array.dtype.name)
        if array.size == 1 and array.dtype.kind not in "OSUc":
            shown, own = _chart_point(float(array.item())), _bytes(8, tensor)
        else:
            shown = _bytes(8, tensor)
    else:
        shown, own = _chart_point(value), _double(3, value)
    tag, naming = _naming(saved.name, tuple(saved.collections), mode, tag_end)
    if saved.origin is not None:
        own += _origin(saved.origin)
    return tag + _bytes(_OWN_FIELD, naming + own) + shown


def step_records(
    time: float, step: int, mode: Mode, mode_step: int | None, values: Iterable[bytes]
) -> Iterator[bytes]:
    """Records of one step that hold the results of `encode_value`, in their order."""
    own = _integer(2, _MODES[mode]) + (b"" if mode_step is None else _integer(3, mode_step))
    start = _double(1, time) + _integer(2, step) + _bytes(_OWN_FIELD, own)

    def record(parts: Sequence[bytes]) -> bytes:
        return _record(start, _start(5, sum(map(len, parts))), *parts)

    parts: list[bytes] = []
    size = 0
    for value in values:
        if parts and size + len(value) > _SHARED_RECORD_BYTES:
            yield record(parts)
            parts, size = [], 0
        parts += (_start(1, len(value)), value)
        size += len(value)
    if parts:
        yield record(parts)


def version_record(time: float) -> bytes:
    """The start of an ordinary event file, for the two kinds of record below."""
    return _record(_double(1, time), _text(3, "brain.Event:2"))


def _summary_record(time: float, step: int, tag: str, shown: bytes) -> bytes:
    return _record(_double(1, time), _integer(2, step), _bytes(5, _bytes(1, _text(1, tag) + shown)))


def scalar_record(time: float, step: int, tag: str, number: float) -> bytes:
    return _summary_record(time, step, tag, _chart_point(number))


def histogram_record(time: float, step: int, tag: str, finite: Array, buckets: int) -> bytes:
    """`finite` is a flat float64 array that is not empty."""
    low, high = finite.min(), finite.max()
    counts, edges = np.histogram(finite, np.linspace(low, high, buckets + 1 if high > low else 2))
    figures = (low, high, finite.size, finite.sum(), finite @ finite)
    histogram = b"".join(_double(field, figure) for field, figure in enumerate(figures, 1))
    histogram += _bytes(6, edges[1:].astype("<f8").tobytes())
    histogram += _bytes(7, counts.astype("<f8").tobytes())
    return _summary_record(time, step, tag, _bytes(5, histogram))
