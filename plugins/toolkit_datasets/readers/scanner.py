"""A compiled scanner for the plain rows of a text table. It gives up on anything else, and never guesses.

No library does this job within 1.5 times the time of `pandas.read_csv`. On two cores, pyarrow's parser alone
takes longer. pandas itself pads short rows in silence, and needs 1.3 times its plain time and a second copy of
the data just to give a typed matrix, before any row, label or category is checked.

Every block ends with a line feed, at which each loop stops, so no loop checks the block's length.
"""

import math
from typing import Any

import numpy as np
from numba import njit, types, uint64
from numba.extending import intrinsic

GAVE_UP = -1

_LF, _CR, _SPACE, _PLUS, _MINUS, _ZERO, _NINE, _E = b"\n\r +-09e"
_MAX_DIGITS = 19  # as many as always fit in 64 bits
_LEAST_POWER, _GREATEST_POWER = -300, 15
_EXACT_INTEGERS = 2**53
_POWERS_OF_TEN = np.array([float(10**power) for power in range(23)])  # those that a float holds exactly


def _leading_bits_of_five_to(power: int) -> tuple[int, int]:
    """128 bits, as two halves, rounded as the proof of the Eisel-Lemire algorithm requires."""
    if power >= 0:
        bits = 5**power << 128
    else:
        length = (5**-power).bit_length()
        bits = 2 ** (length + 127 if power >= -27 else 2 * length + 128) // 5**-power + 1
    return divmod(bits >> (bits.bit_length() - 128), 2**64)


_POWERS_OF_FIVE = np.array(
    [_leading_bits_of_five_to(power) for power in range(_LEAST_POWER, _GREATEST_POWER + 1)], dtype=np.uint64
)


@intrinsic
def _multiply_high(_: Any, a: Any, b: Any) -> Any:
    """The upper 64 bits of a * b."""

    def generate(context: Any, builder: Any, signature: Any, factors: Any) -> Any:
        wide = type(factors[0].type)(128)
        product = builder.mul(*(builder.zext(factor, wide) for factor in factors))
        return builder.trunc(builder.lshr(product, wide(64)), factors[0].type)

    return types.uint64(types.uint64, types.uint64), generate


@intrinsic
def _leading_zeros(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctlz(values[0], context.get_constant(types.boolean, False))

    return types.uint64(types.uint64), generate


@intrinsic
def _float_with_bits(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(types.float64))

    return types.float64(types.uint64), generate


@njit(cache=True)
def _nearest_float(digits: Any, power: int) -> float:
    """digits * 10**power, correctly rounded, for digits > 0 and a power within the table.

    Lemire, "Number parsing at a gigabyte per second", 2021.
    """
    one = uint64(1)
    zeros = _leading_zeros(digits)
    digits <<= zeros
    upper, lower = _POWERS_OF_FIVE[power - _LEAST_POWER, 0], _POWERS_OF_FIVE[power - _LEAST_POWER, 1]
    high, low = _multiply_high(digits, upper), digits * upper
    if high & uint64(0x1FF) == uint64(0x1FF):
        carry = _multiply_high(digits, lower)
        low += carry
        high += uint64(carry > low)
    top = high >> uint64(63)
    mantissa = high >> (top + uint64(9))
    if low <= one and power >= -4 and mantissa & uint64(3) == one and mantissa << (top + uint64(9)) == high:
        mantissa -= one  # exactly halfway: round to even
    mantissa = (mantissa + (mantissa & one)) >> one
    # 217706 / 2**16 is log2(10). The mantissa's leading bit, and any carry, add to the exponent.
    exponent = uint64(((217706 * power) >> 16) + 63 + 1022) + top - zeros
    return _float_with_bits((exponent << uint64(52)) + mantissa)


@njit(cache=True, inline="always")
def _number(block: np.ndarray, at: int, decimal: int) -> tuple[float, int]:
    """The number at `at` and the position after it, or NaN."""
    negative = block[uint64(at)] == _MINUS
    at += negative | (block[uint64(at)] == _PLUS)
    start, digits, power, point = at, uint64(0), 0, -1
    while _ZERO <= block[uint64(at)] <= _NINE:
        digits = digits * uint64(10) + uint64(block[uint64(at)] - _ZERO)
        at += 1
    if block[uint64(at)] == decimal:
        point = at
        at += 1
        while _ZERO <= block[uint64(at)] <= _NINE:
            digits = digits * uint64(10) + uint64(block[uint64(at)] - _ZERO)
            at += 1
        power = point + 1 - at
    n_digits = at - start - (point >= 0)
    if n_digits == 0:
        return math.nan, at
    while n_digits > _MAX_DIGITS and (block[uint64(start)] == _ZERO or start == point):
        n_digits -= start != point
        start += 1
    if block[uint64(at)] | 32 == _E:
        sign = -1 if block[uint64(at + 1)] == _MINUS else 1
        at += 2 if sign < 0 or block[uint64(at + 1)] == _PLUS else 1
        start, exponent = at, 0
        while _ZERO <= block[uint64(at)] <= _NINE and at - start < 4:
            exponent = exponent * 10 + block[uint64(at)] - _ZERO
            at += 1
        if at == start:
            return math.nan, at
        power += sign * exponent
    if n_digits > _MAX_DIGITS or not _LEAST_POWER <= power <= _GREATEST_POWER:
        return math.nan, at
    if digits == uint64(0) or (digits < uint64(_EXACT_INTEGERS) and -22 <= power <= 0):
        value = np.int64(digits) / _POWERS_OF_TEN[uint64(min(abs(power), 22))]  # exact terms, one rounding
    else:
        value = _nearest_float(digits, power)
    # Longer whole numbers may be ids, which differ in digits that a float lacks.
    return (value * (1 - 2 * negative) if value < _EXACT_INTEGERS else math.nan), at


@njit(cache=True)
def _end_of_cell(block: np.ndarray, at: int, sep: int, quote: int) -> int:
    quoted = block[at] == quote
    inside = False
    while block[at] != _LF and block[at] != _CR and (inside or block[at] != sep):
        inside ^= quoted and block[at] == quote
        quoted = quoted and (inside or block[at] == quote)
        at += 1
    return GAVE_UP if inside else at


@njit(cache=True)
def _intern(block: np.ndarray, start: int, end: int, slots: np.ndarray, spans: np.ndarray, count: int) -> int:
    """The position of a cell among the `count` distinct `spans`, to which a new one is added."""
    code = uint64(0)
    for at in range(start, end):
        code = (code ^ uint64(block[at])) * uint64(0x9E3779B97F4A7C15)
    slot = np.int64(code >> uint64(32)) % len(slots)
    while slots[slot] >= 0:
        other = spans[slots[slot], 0]
        same = spans[slots[slot], 1] - other == end - start
        for offset in range(end - start):
            same = same and block[other + offset] == block[start + offset]
        if same:
            return slots[slot]
        slot = (slot + 1) % len(slots)
    slots[slot], spans[count, 0], spans[count, 1] = count, start, end
    return count


@njit(cache=True, nogil=True)
def scan(
    block: np.ndarray,
    marks: tuple[int, int, int],
    is_text: np.ndarray,
    out: np.ndarray,
    slots: np.ndarray,
    spans: np.ndarray,
    others: np.ndarray,
) -> tuple[int, int, int]:
    """Fill the first rows of `out`, and return the counts of rows, distinct `spans` and `others`.

    `marks` are the separator, the quote and the decimal mark. A cell that is text, or is no plain number, gets
    its position in `spans`; `others` lists the latter kind by their flat positions in `out`.
    `slots` is an empty hash table (-1), longer than `spans`, which has room for every cell.
    """
    sep, quote, decimal = marks
    width = len(is_text)
    at = row = n_spans = n_others = 0
    while at < len(block):
        end = at
        while block[end] == sep or block[end] == _SPACE:
            end += 1
        if block[end] == _LF or (block[end] == _CR and block[end + 1] == _LF):  # a blank row
            at = end + 1
            continue
        for column in range(width):
            while block[uint64(at)] == _SPACE:
                at += 1
            value, end = math.nan, at
            if not is_text[column]:
                quoted = block[uint64(at)] == quote
                value, end = _number(block, at + quoted, decimal)
                if quoted and block[uint64(end)] != quote:
                    value = math.nan
                else:
                    end += quoted
                while block[uint64(end)] == _SPACE and sep != _SPACE:
                    end += 1
            after = block[uint64(end)]
            ended = (after == sep) | (after == _LF) | (after == _CR)
            is_gap = end == at and not is_text[column]
            if not ended or (math.isnan(value) and not is_gap):
                end = _end_of_cell(block, at, sep, quote)
                if end == GAVE_UP:
                    return GAVE_UP, 0, 0
                position = _intern(block, at, end, slots, spans, n_spans)
                n_spans += position == n_spans
                value = position
                if not is_text[column]:
                    others[n_others] = row * width + column
                    n_others += 1
            out[uint64(row), uint64(column)] = value
            end += column == width - 1 and block[uint64(end)] == _CR
            if block[uint64(end)] != (sep if column < width - 1 else _LF):
                return GAVE_UP, 0, 0
            at = end + 1
        row += 1
    return row, n_spans, n_others
