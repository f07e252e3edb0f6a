"""Compiling hot loops with numba, and the machine operations that they need."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.caching import FunctionCache, NullCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic
from numpy.typing import NDArray

F = TypeVar("F", bound=Callable[..., Any])
_BYTE, _INT, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)


def kernel(function: F) -> F:
    """Compile on first use, and keep the machine code on disk if there is somewhere to keep it."""
    dispatcher = numba.njit(function, nogil=True, error_model="numpy")
    dispatcher._cache = _MachineCode(function)
    return dispatcher


class _MachineCode:
    """Numba's cache of a function, opened only when the function is first called, and read without the compiler.

    Numba would load its whole compiler, SciPy included, before it reads the cache. That takes half a second.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _cache(self) -> FunctionCache | NullCache:
        # Numba checks only the function's own file. Naming the cache after its helpers' files too keeps an upgrade
        # from running old machine code.
        self._function.__qualname__ += f"_{_source_digest(self._function.__module__)}"
        try:
            return FunctionCache(self._function)
        except RuntimeError:  # neither the package's folder nor the user's cache is writable
            return NullCache()

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        context.refresh = lambda: None
        try:
            return self._cache.load_overload(signature, context)
        finally:
            del context.refresh

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cache, name)


@cache
def _source_digest(module: str) -> str:
    """A digest of a module and of the modules that it imports compiled helpers from."""
    names = vars(sys.modules[module]).values()
    helpers = {name.__module__ for name in names if isinstance(name, numba.core.dispatcher.Dispatcher)} | {__name__}
    sources = [inspect.getsource(sys.modules[module]), *map(_source_digest, sorted(helpers - {module}))]
    return hashlib.sha256("".join(sources).encode()).hexdigest()[:8]


def inline(function: F) -> F:
    """A helper that is compiled into the kernels that call it. It must not allocate: it counts no references."""
    return numba.njit(function, forceinline=True, _nrt=False, error_model="numpy")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to load `array.flat[index]` into the cache, without waiting for it."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(_address(context, builder, signature, arguments), _BYTE.as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


@intrinsic
def load_word(_: Any, data: Any, index: Any) -> Any:
    """The eight bytes at `data[index]`, as a little-endian number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, _WORD.as_pointer()), align=1)

    return types.uint64(data, types.int64), generate


@intrinsic
def store_word(_: Any, data: Any, index: Any, word: Any) -> Any:
    """Write the eight bytes at `data[index]`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, _WORD.as_pointer()), align=1)
        return context.get_dummy_value()

    return types.void(data, types.int64, types.uint64), generate


def _load_vector(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any) -> Any:
    address = _address(context, builder, signature, arguments)
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=1)


def _repeated(builder: Any, vector: Any, value: Any) -> Any:
    first = builder.insert_element(vector(None), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, vector.count)(None))


@intrinsic
def bytes_between(_: Any, data: Any, index: Any, low: Any, high: Any) -> Any:
    """A bit for each of the 64 bytes at `data[index]`, set if `low <= byte <= high`. One vector comparison."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, (low, high) = ir.VectorType(_BYTE, 64), arguments[2:]
        shifted = builder.sub(
            _load_vector(context, builder, signature, arguments, vector), _repeated(builder, vector, low)
        )
        inside = builder.icmp_unsigned("<=", shifted, _repeated(builder, vector, builder.sub(high, low)))
        return builder.bitcast(inside, _WORD)

    return types.uint64(data, types.int64, types.uint8, types.uint8), generate


@intrinsic
def ints_equal(_: Any, data: Any, index: Any, value: Any) -> Any:
    """A bit for each of the 16 32-bit integers at `data[index]`, set if it equals `value`. One vector comparison."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(_INT, 16)
        values = _load_vector(context, builder, signature, arguments, vector)
        equal = builder.icmp_unsigned("==", values, _repeated(builder, vector, arguments[2]))
        return builder.zext(builder.bitcast(equal, ir.IntType(16)), _WORD)

    return types.uint64(data, types.int64, types.int32), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit; 64 if there is none."""
    return types.int64(types.uint64), lambda _, builder, __, values: builder.cttz(values[0], ir.IntType(1)(0))


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


@inline
def list_bits(bits: np.uint64, base: int, out: NDArray[np.int32], count: int) -> int:
    """Append the set bits' positions to `out[:count]`. They go sixteen at a time, so `out` needs 16 spare places."""
    stop = count + count_bits(bits)
    while count < stop:
        for offset in range(16):
            out[np.uint64(count + offset)] = base + lowest_bit(bits)
            bits &= bits - np.uint64(1)
        count += 16
    return stop
