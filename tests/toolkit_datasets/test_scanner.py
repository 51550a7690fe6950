"""The compiled scanner against Python's float() and against the row-by-row reader."""

import random
from decimal import Decimal

import numpy as np
import pytest

from toolkit import InputError
from toolkit_datasets.readers import delimited, large_table
from toolkit_datasets.readers.scanner import scan


def hard_numbers(seed, count):
    rng = random.Random(seed)
    for _ in range(count):
        value = rng.uniform(-1, 1) * 10.0 ** rng.choice([rng.randint(-270, 15), rng.randint(-5, 15)])
        halfway = (Decimal(value) + Decimal(np.nextafter(value, 0))) / 2
        yield from (
            repr(value),
            f"{value:.18e}",
            f"{value % 1000:+.{rng.randint(0, 15)}f}",
            f"{halfway:.18E}",
        )
        yield f"{rng.randrange(2**52, 2**53 - 1)}.5"  # exactly between two floats
        yield f"{rng.randrange(2**50, 2**52)}.{rng.choice([125, 25, 375, 75])}"
        yield f"{rng.randrange(1000) / 2 ** rng.randrange(12):.18e}"  # exact, with many digits
    yield from ("0", "-0.0", ".5", "5.", "0e5", "0.000000000000000000000012", "0.9999999999999999999")


def test_numbers_are_those_of_float():
    texts = list(hard_numbers(0, 10_000))
    out = np.empty((len(texts), 1))
    block = np.frombuffer("\n".join([*texts, ""]).encode(), np.uint8)
    work = (
        np.full(2 * len(texts), -1, np.int32),
        np.empty((len(texts), 2), np.int64),
        np.empty(len(texts), np.int64),
    )
    assert scan(block, tuple(b',".'), np.array([False]), out, *work) == (len(texts), 0, 0)
    assert out.tobytes() == np.array([float(text) for text in texts]).tobytes()


ODD_CELLS = [
    *[
        "",
        " ",
        "?",
        "NA",
        " 1 ",
        "\t2",
        '"3"',
        '" 4"',
        '"5" ',
        '"6"7',
        '"8',
        "1e",
        "1e+",
        "-",
        ".",
        "1.2.3",
        "1_0",
    ],
    *["inf", "1e999", "1e-320", "1e00005", "0x10", "12345678901234567890123", "0.12345678901234567890123"],
    *["é", '"a,b"', '"a""b"', '"a"",b"', 'a"b', '"a"b"c', '"a\nb"', '""', "1,2", "\r", "\n", "\r\n"],
]


@pytest.mark.parametrize("seed", range(4))
def test_both_readers_agree_on_odd_cells(monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(delimited, "_SAMPLE_ROWS", 3)
    monkeypatch.setattr(large_table, "BLOCK_BYTES", 30)

    def read(data, scanner_from):
        monkeypatch.setattr(delimited, "SCANNER_FROM_BYTES", scanner_from)
        try:
            table = delimited.parse_delimited(data, sep=",", header=True)
        except InputError as error:
            return str(error)
        columns = [table.column(position).factorize() for position in range(3)]
        return [(codes.tobytes(), values) for codes, values in columns]

    for _ in range(150):
        rows = [[str(rng.random())[:5], rng.choice("pq"), str(row)] for row in range(10)]
        for _ in range(rng.randint(1, 2)):
            rows[rng.randrange(3, 10)][rng.randrange(3)] = rng.choice(ODD_CELLS)
        rows.insert(rng.randrange(3, 10), rng.choice([[""], [" ", "", ""], ["", ""], ["?", "", ""]]))
        data = rng.choice(["\n", "\r\n"]).join(["a,b,c", *map(",".join, rows)]).encode()
        assert read(data, 0) == read(data, 2**30), data


def test_plain_tables_do_not_fall_back(monkeypatch):
    monkeypatch.setattr(delimited, "SCANNER_FROM_BYTES", 0)
    monkeypatch.delattr(delimited, "parse_rows")
    table = delimited.parse_delimited(b'a;b;y\r\n1,5; "2";"p;q"\r\n\r\n; ;\r\nNA;;r')
    np.testing.assert_array_equal(table.X, [[1.5, 2, 0], [np.nan, np.nan, 1]])
    assert table.texts == {2: ["p;q", "r"]}
