"""Dot products by multiply-and-add-pairs instructions, which numba will not use by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 16


def _dots(count: int) -> Any:
    @intrinsic
    def dots(_: Any, weights: Any, first: Any, x: Any, row: Any, sums: Any) -> Any:
        """sums[n] = weights[n] @ x[row] in 32 bits, for `count` neurons from `first`.

        Only whole runs of LANES inputs are summed. The arrays are contiguous; `sums` is int64.
        """

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            table, samples, out = (
                context.make_array(signature.args[n])(context, builder, arguments[n])
                for n in (0, 2, 4)
            )
            inputs, word = builder.extract_value(samples.shape, 1), ir.IntType(32)
            index = inputs.type

            def widened(array: Any, kind: Any, line: Any, start: Any) -> Any:
                at = builder.gep(array.data, [builder.add(builder.mul(line, inputs), start)])
                vector = ir.VectorType(ir.IntType(kind.dtype.bitwidth), LANES)
                loaded = builder.load(builder.bitcast(at, vector.as_pointer()), align=1)
                extend = builder.sext if kind.dtype.signed else builder.zext
                resize = builder.trunc if kind.dtype.bitwidth > 32 else extend
                return resize(loaded, ir.VectorType(word, LANES))

            def picked(vector: Any, lanes: range) -> Any:
                mask = ir.Constant(ir.VectorType(word, len(lanes)), list(lanes))
                return builder.shuffle_vector(vector, vector, mask)

            neurons = [builder.add(arguments[1], index(n)) for n in range(count)]
            zero = ir.Constant(ir.VectorType(word, LANES // 2), None)
            totals = [cgutils.alloca_once_value(builder, zero) for _ in neurons]
            with cgutils.for_range(builder, builder.udiv(inputs, index(LANES))) as loop:
                start = builder.mul(loop.index, index(LANES))
                values = widened(samples, x, arguments[3], start)
                for neuron, total in zip(neurons, totals, strict=True):
                    terms = builder.mul(widened(table, weights, neuron, start), values)
                    pairs = builder.add(*(picked(terms, range(n, LANES, 2)) for n in (0, 1)))
                    builder.store(builder.add(builder.load(total), pairs), total)
            for neuron, total in zip(neurons, totals, strict=True):
                left = builder.load(total)
                while (size := left.type.count) > 1:
                    halves = range(size // 2), range(size // 2, size)
                    left = builder.add(*(picked(left, half) for half in halves))
                net = builder.sext(builder.extract_element(left, word(0)), ir.IntType(64))
                builder.store(net, builder.gep(out.data, [neuron]))

        return types.void(weights, types.intp, x, types.intp, sums), generate

    return dots


one_dot, two_dots, eight_dots = _dots(1), _dots(2), _dots(8)
