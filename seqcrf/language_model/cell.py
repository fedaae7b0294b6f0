"""One step of the recurrent cell, and its derivative, for a batch of sequences.

It is an LSTM whose input gate is 1 - f (Greff et al. 2017). That keeps c between -1 and 1, so
the usual tanh of c is left out.

    [a_f, a_g, a_o] = the word's input + the feedback from the step before
    f = sigmoid(a_f),  g = tanh(a_g),  o = sigmoid(a_o)
    c = f c_before + (1 - f) g
    h = o c

A row of `gates` holds the three blocks side by side. The number of units is a multiple of LANES32.
"""

from seqcrf.base.arrays import Floats, Ints
from seqcrf.native.jit import inline, kernel
from seqcrf.native.simd.vector import LANES32, Vector, fma, load, maximum, minimum, store

_SATURATED = 6.29  # where the fraction below reaches 1


@inline
def _tanh(x: Vector) -> Vector:
    """Lambert's continued fraction, cut at nine terms: within 1e-5."""
    x = minimum(maximum(x, -_SATURATED), _SATURATED)
    s = x * x
    above = fma(fma(fma(s + 990.0, s, 135135.0), s, 4729725.0), s, 34459425.0)
    below = fma(fma(fma(fma(s, 45.0, 13860.0), s, 945945.0), s, 16216200.0), s, 34459425.0)
    return x * above / below


@inline
def _sigmoid(x: Vector) -> Vector:
    return fma(_tanh(x * 0.5), 0.5, 0.5)


@kernel
def advance(
    inputs: Floats, words: Ints, gates: Floats, before: Floats, c: Floats, h: Floats
) -> None:
    """`gates` comes as the feedback, and leaves as f, g and o. `c` may be `before`."""
    units = h.shape[1]
    for b in range(len(words)):
        word = words[b]
        # Short loops apart run faster than one long one, whose steps wait for each other.
        for j in range(0, units, LANES32):
            store(gates, (b, j), _sigmoid(load(gates, (b, j)) + load(inputs, (word, j))))
        for j in range(units, 2 * units, LANES32):
            store(gates, (b, j), _tanh(load(gates, (b, j)) + load(inputs, (word, j))))
        for j in range(2 * units, 3 * units, LANES32):
            store(gates, (b, j), _sigmoid(load(gates, (b, j)) + load(inputs, (word, j))))
        for j in range(0, units, LANES32):
            f, g = load(gates, (b, j)), load(gates, (b, units + j))
            cell = fma(f, load(before, (b, j)) - g, g)
            store(c, (b, j), cell)
            store(h, (b, j), load(gates, (b, 2 * units + j)) * cell)


@kernel
def retreat(
    d_inputs: Floats, words: Ints, gates: Floats, before: Floats, c: Floats, d_c: Floats,
    d_h: Floats,
) -> None:  # fmt: skip
    """d_x is the loss's derivative by x. `gates` comes as f, g and o, and leaves as d_a, which is
    also added to each word's d_inputs. d_c comes as that of `c`, and leaves as that of `before`."""
    units = c.shape[1]
    for b in range(len(words)):
        for j in range(0, units, LANES32):
            f, g = load(gates, (b, j)), load(gates, (b, units + j))
            o = load(gates, (b, 2 * units + j))
            through_h = load(d_h, (b, j)) * o
            d_cell = load(d_c, (b, j)) + through_h
            d_g = d_cell * (1.0 - f)
            store(gates, (b, j), d_g * f * (load(before, (b, j)) - g))
            store(gates, (b, units + j), d_g * (1.0 - g * g))
            store(gates, (b, 2 * units + j), through_h * load(c, (b, j)) * (1.0 - o))
            store(d_c, (b, j), d_cell * f)
        word = words[b]
        for j in range(0, 3 * units, LANES32):
            store(d_inputs, (word, j), load(d_inputs, (word, j)) + load(gates, (b, j)))
