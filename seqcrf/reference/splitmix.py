"""The generator SplitMix64 (Steele, Lea and Flood 2014)."""


def splitmix64(state: int, number: int) -> int:
    """Output `number`, counted from 0, when started from `state`."""
    z = (state + (number + 1) * 0x9E3779B97F4A7C15) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31
