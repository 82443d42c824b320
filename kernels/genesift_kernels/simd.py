"""A fixed-width vector type for Numba, which LLVM maps to whatever registers the CPU has.

Numba's own vectorizer cannot keep a batch of counters in registers across scattered rows.
These functions exist only in compiled code. Offsets count elements and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable

from genesift_kernels.compiling import compiled

kernel = compiled(allocates=False)
inner = compiled(allocates=False, inner=True)
intrinsic: Any = extending.intrinsic
_INT32 = ir.IntType(32)


class Vector(types.Type):
    """Lanes of uint8, float32 or boolean. A scalar right operand is broadcast."""

    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Vector({dtype}, {width})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


def _shuffle(builder: Any, vector: Any, lanes: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(_INT32, len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, mask)


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    element = context.cast(builder, value, kind, vector.dtype)
    single = builder.insert_element(ir.VectorType(element.type, 1)(None), element, _INT32(0))
    return _shuffle(builder, single, [0] * vector.width)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, offset: Any, width: Any) -> Any:
    """The vector of `width` elements that starts at `offset`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = context.get_value_type(signature.return_type).as_pointer()
        address = _address(context, builder, signature, arguments)
        return builder.load(builder.bitcast(address, pointer), align=1)

    return Vector(array.dtype, width.literal_value)(array, types.intp, width), emit


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write a vector from `offset` on."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        value = arguments[2]
        builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=1)

    return types.void(array, types.intp, vector), emit


@intrinsic(prefer_literal=True)
def full(typing: Any, width: Any, value: Any) -> Any:
    """A vector with `value` in each of `width` lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _broadcast(context, builder, arguments[1], value, signature.return_type)

    return Vector(value, width.literal_value)(width, value), emit


@intrinsic(prefer_literal=True)
def tile(typing: Any, vector: Any, times: Any) -> Any:
    """A vector repeated end to end."""
    lanes = list(range(vector.width)) * times.literal_value

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _shuffle(builder, arguments[0], lanes)

    return Vector(vector.dtype, len(lanes))(vector, times), emit


@intrinsic
def convert(typing: Any, vector: Any) -> Any:
    """Bytes to floats, or floats to bytes, rounding down."""
    widen = vector.dtype == types.uint8
    result = Vector(types.float32 if widen else types.uint8, vector.width)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        instruction = builder.uitofp if widen else builder.fptoui
        return instruction(arguments[0], context.get_value_type(result))

    return result(vector), emit


@intrinsic
def where(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """`np.where` for vectors."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        fallback = _broadcast(context, builder, arguments[2], otherwise, chosen)
        return builder.select(arguments[0], arguments[1], fallback)

    return chosen(condition, chosen, otherwise), emit


@intrinsic
def signed_above(typing: Any, left: Any, right: Any) -> Any:
    """`left > right`, with the bytes read as int8."""
    signature = Vector(types.boolean, left.width)(left, right)
    return signature, lambda _, builder, __, x: builder.icmp_signed(">", *x)


@intrinsic
def bit_mask(typing: Any, condition: Any) -> Any:
    """64 booleans as the bits of an integer, the first lane lowest."""
    return types.uint64(condition), lambda _, builder, __, x: builder.bitcast(x[0], ir.IntType(64))


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set; there must be one."""
    return bits(bits), lambda _, builder, __, x: builder.cttz(x[0], ir.IntType(1)(1))


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start to read a byte's cache line. Any offset is safe."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(hint, [address, _INT32(0), _INT32(3), _INT32(1)])

    return types.void(array, types.intp), emit


@intrinsic
def atomic_add(typing: Any, array: Any, offset: Any, value: Any) -> Any:
    """Add to one element, which other threads may add to as well."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.atomic_rmw("add", address, arguments[2], "monotonic")

    return types.void(array, types.intp, array.dtype), emit


def _define(operation: Callable[..., Any], instruction: str) -> None:
    """Give vectors an operator: an LLVM instruction's name, or a comparison's symbol."""
    compares = not instruction.isidentifier()

    @type_callable(operation)
    def result_type(context: Any) -> Any:
        def typer(left: Any, right: Any) -> Vector | None:
            if not isinstance(left, Vector):
                return None
            return Vector(types.boolean, left.width) if compares else left

        return typer

    @lower_builtin(operation, Vector, types.Any)
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, other = signature.args
        operands = arguments[0], _broadcast(context, builder, arguments[1], other, vector)
        floats = vector.dtype == types.float32
        if compares:
            compare = builder.fcmp_ordered if floats else builder.icmp_unsigned
            return compare(instruction, *operands)
        return getattr(builder, "f" * floats + instruction)(*operands)


_define(operator.add, "add")
_define(operator.iadd, "add")
_define(operator.and_, "and_")
_define(operator.sub, "sub")
_define(operator.mul, "mul")
_define(operator.truediv, "div")
_define(operator.le, "<=")
_define(operator.ge, ">=")
