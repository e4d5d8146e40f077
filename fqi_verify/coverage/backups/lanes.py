"""Vector instructions for numba, so that one pass over the transitions serves several targets.

numba vectorises loops, but not the short fixed-width sums of a sparse backup, which would then run no faster
for eight targets at once than for eight in turn. Here a value is one row of a C-contiguous array of floats: a
cache line of them if the array has two axes, and a single one if it has one. Each operation is the IEEE one
on each lane.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped, unused-ignore]
from numba import extending, types
from numba.extending import models, register_model

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic

ROW_BYTES = 64


class Row(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(name=f"{dtype}x{width}")


@register_model(Row)
class _RowModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, row: Row) -> None:
        super().__init__(manager, row, ir.VectorType(manager.lookup(row.dtype).get_value_type(), row.width))


def _row_of(array: Any) -> Row:
    if array.layout != "C":
        raise TypeError("lanes need a C-contiguous array")
    return Row(array.dtype, 8 * ROW_BYTES // array.dtype.bitwidth if array.ndim == 2 else 1)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array, index = signature.args[:2]
    data = context.make_array(array)(context, builder, arguments[0]).data
    rows = builder.bitcast(data, context.get_value_type(_row_of(array)).as_pointer())
    return builder.gep(rows, [context.cast(builder, arguments[1], index, types.intp)])


def _spread(builder: Any, number: Any, vector: Any) -> Any:
    first = builder.insert_element(ir.Constant(vector, None), number, ir.Constant(ir.IntType(32), 0))
    return builder.shuffle_vector(
        first, first, ir.Constant(ir.VectorType(ir.IntType(32), vector.count), None)
    )


@intrinsic
def zero(typing: Any, array: Any) -> Any:
    """A row of zeros as wide as the rows of `array`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return ir.Constant(context.get_value_type(signature.return_type), None)

    return _row_of(array)(array), generate


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _row_of(array)(array, index), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return types.none(array, index, row), generate


@intrinsic
def add_multiple(typing: Any, total: Any, factor: Any, row: Any) -> Any:
    """total + factor * row, never fused, so that every processor rounds alike."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        factors = _spread(builder, arguments[1], arguments[2].type)
        return builder.fadd(arguments[0], builder.fmul(factors, arguments[2]))

    return row(total, row.dtype, row), generate


@intrinsic
def add(typing: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fadd(*arguments)

    return left(left, right), generate


@intrinsic
def larger(typing: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return left(left, right), generate


@intrinsic
def flushed(typing: Any, row: Any, least: Any) -> Any:
    """`row` with 0 in each lane that is below `least`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0].type
        kept = builder.fcmp_ordered(">=", arguments[0], _spread(builder, arguments[1], vector))
        return builder.select(kept, arguments[0], ir.Constant(vector, None))

    return row(row, row.dtype), generate
