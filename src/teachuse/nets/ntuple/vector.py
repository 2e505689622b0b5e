"""Work on short rows in vector registers, which numba will not do by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES, TRIES, ODDS = 16, 32, 8  # side by side: weights, candidate wires, and odds
BATCH = 128  # samples whose comparisons are made side by side
_intrinsic: Any = intrinsic  # which hides the first parameter from callers


@_intrinsic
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


def line_of(context: Any, builder: Any, kind: Any, array: Any, row: Any, lanes: int) -> Any:
    """A pointer to the `row`th run of `lanes` items in a contiguous array."""
    vector = ir.VectorType(context.get_data_type(kind.dtype), lanes)
    data = context.make_array(kind)(context, builder, array).data
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [row])


@_intrinsic
def compare(
    _: Any, columns: Any, comparisons: Any, table: Any, place: Any, results: Any, lookup: Any
) -> Any:
    """results[lookup] = the row of `table` that each of BATCH samples picks at `place`.

    comparisons[table, k] is a wire, the wire that it subtracts or -1, and a threshold.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code, row = columns.dtype, ir.VectorType(ir.IntType(16), BATCH)
        wiring = context.make_array(comparisons)(context, builder, arguments[1])
        count, picked = builder.extract_value(wiring.shape, 1), cgutils.alloca_once(builder, row)
        wide = ir.VectorType(ir.IntType(16 if code.bitwidth == 8 else 64), BATCH)
        widen = builder.sext if code.signed else builder.zext

        def column(wire: Any) -> Any:
            at = builder.add(wire, arguments[3])
            line = line_of(context, builder, columns, arguments[0], at, BATCH)
            return builder.load(line, align=1)

        def mark(is_at_least: Any, values: Any, threshold: Any, k: Any) -> None:
            reached = is_at_least(">=", values, _in_every_lane(builder, threshold, values.type))
            bit, old = _in_every_lane(builder, builder.shl(k.type(1), k), row), builder.load(picked)
            builder.store(builder.select(reached, builder.or_(old, bit), old), picked)

        builder.store(row(None), picked)
        with cgutils.for_range(builder, count) as loop:
            entry = builder.add(builder.mul(arguments[2], count), loop.index)
            first = builder.gep(wiring.data, [builder.mul(entry, entry.type(3))])
            wire, other, threshold = (
                builder.load(builder.gep(first, [entry.type(n)])) for n in range(3)
            )
            with builder.if_else(builder.icmp_signed("<", other, other.type(0))) as (plain, paired):
                with plain:
                    order = builder.icmp_signed if code.signed else builder.icmp_unsigned
                    mark(order, column(wire), threshold, loop.index)
                with paired:
                    difference = builder.sub(widen(column(wire), wide), widen(column(other), wide))
                    mark(builder.icmp_signed, difference, threshold, loop.index)
        line = line_of(context, builder, results, arguments[4], arguments[5], BATCH)
        builder.store(builder.load(picked), line, align=2)

    return types.void(columns, comparisons, types.intp, types.intp, results, types.intp), generate


def _in_every_lane(builder: Any, value: Any, vector: Any) -> Any:
    index = ir.IntType(32)
    one = builder.insert_element(vector(None), builder.trunc(value, vector.element), index(0))
    return builder.shuffle_vector(one, one, ir.VectorType(index, vector.count)(None))


@_intrinsic
def tally(_: Any, sums: Any, at: Any, values: Any, row: Any, level: Any) -> Any:
    """Add `values[row] >= level` to sums[at[0]] and sums[at[1]], and take it from sums[at[2]].

    Rows are TRIES long; `values` is uint8 and `sums` int32.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        found = builder.load(
            line_of(context, builder, values, arguments[2], arguments[3], TRIES), align=1
        )
        wide = ir.VectorType(ir.IntType(32), TRIES)
        levels = _in_every_lane(builder, arguments[4], found.type)
        reached = builder.zext(builder.icmp_unsigned(">=", found, levels), wide)
        for n, change in enumerate((builder.add, builder.add, builder.sub)):
            place = builder.extract_value(arguments[1], n)
            line = line_of(context, builder, sums, arguments[0], place, TRIES)
            builder.store(change(builder.load(line, align=4), reached), line, align=4)

    places = types.UniTuple(types.intp, 3)
    return types.void(sums, places, values, types.intp, types.uint8), generate


@_intrinsic
def multiply(
    _: Any, odds: Any, at: Any, factors: Any, part: Any, cells: Any, row: Any, run: Any
) -> Any:
    """Multiply odds[at] by that `part` of factors[cell], for each cell of cells[:, row] in turn.

    `at` and `part` count runs of `run` floats, which is a constant.
    """
    if not isinstance(run, types.IntegerLiteral):
        return None
    lanes = run.literal_value

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        table, picked = (
            context.make_array(signature.args[n])(context, builder, arguments[n]) for n in (2, 4)
        )
        places, width = cgutils.unpack_tuple(builder, picked.shape)
        parts = builder.udiv(builder.extract_value(table.shape, 1), width.type(lanes))
        ours = line_of(context, builder, odds, arguments[0], arguments[1], lanes)
        product = cgutils.alloca_once_value(builder, builder.load(ours, align=4))
        with cgutils.for_range(builder, places) as loop:
            index = builder.add(builder.mul(loop.index, width), arguments[5])
            cell = builder.zext(builder.load(builder.gep(picked.data, [index])), width.type)
            line = builder.add(builder.mul(cell, parts), arguments[3])
            theirs = line_of(context, builder, factors, arguments[2], line, lanes)
            builder.store(
                builder.fmul(builder.load(product), builder.load(theirs, align=4)), product
            )
        builder.store(builder.load(product), ours, align=4)

    return types.void(odds, types.intp, factors, types.intp, cells, types.intp, run), generate
