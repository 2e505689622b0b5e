"""Summing rows of small weights in vector registers, which numba will not do by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16


@intrinsic
def sum_rows(_: Any, weights: Any, rows: Any, sums: Any) -> Any:
    """sums[:LANES] = weights[rows].sum(axis=0), for contiguous int8 weights and int32 sums."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        table, picked, out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        narrow, wide = (ir.VectorType(ir.IntType(bits), LANES) for bits in (8, 32))
        total = cgutils.alloca_once_value(builder, ir.Constant(wide, None))
        lines = builder.bitcast(table.data, narrow.as_pointer())
        with cgutils.for_range(builder, picked.nitems) as loop:
            row = builder.load(builder.gep(picked.data, [loop.index]))
            line = builder.load(builder.gep(lines, [row]), align=1)
            builder.store(builder.add(builder.load(total), builder.sext(line, wide)), total)
        builder.store(builder.load(total), builder.bitcast(out.data, wide.as_pointer()), align=4)

    return types.void(weights, rows, sums), generate
