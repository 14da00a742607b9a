"""The exact release as docs/internals/release.md defines it, in mpmath, beside the library.

Usage: definition.py RELEASE_CASES
"""

import hashlib
import json
import math
import os
import shlex
import struct
import subprocess
import sys
from fractions import Fraction
from functools import cache

import mpmath
from mpmath import mpf

CASES = 9
WORDS = 5  # of each uniform
MOST_CELLS = 2**62
mpmath.mp.prec = 200

# One range crosses from a tile's last row into the next tile, and one needs a 64-bit block counter.
RANGES = [range(500, 518), range(2**40 + 27, 2**40 + 36)]
QUARTERS = [(i, 4 + i, 8 + i, 12 + i) for i in range(4)]
QUARTERS += [(i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4) for i in range(4)]


def library(settings, sums=b""):
    command = [*shlex.split(os.environ.get("MESON_EXE_WRAPPER", "")), sys.argv[1]]
    environment = {**os.environ, "CK_VERBOSITY": "silent"}
    environment |= {name: str(value) for name, value in settings.items()}
    return subprocess.run(
        command, input=sums, env=environment, stdout=subprocess.PIPE, check=True
    ).stdout


@cache
def chacha20(key, block, step, depth):
    start = struct.unpack(
        "<16I", b"expand 32-byte k" + key + struct.pack("<QII", block, step, depth)
    )
    state = list(start)
    for a, b, c, d in QUARTERS * 10:
        for x, y, z, bits in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
            state[x] = (state[x] + state[y]) % 2**32
            mixed = state[z] ^ state[x]
            state[z] = (mixed << bits | mixed >> (32 - bits)) % 2**32
    return [(word + first) % 2**32 for word, first in zip(state, start, strict=True)]


def normal(key, step, coordinate):
    tile, place = divmod(coordinate, 512)
    row, column = divmod(place, 32)
    blocks = [chacha20(key, 32 * tile + column, step, depth) for depth in range(WORDS)]
    radial, angular = (
        sum(mpmath.ldexp(block[word], -32 * (depth + 1)) for depth, block in enumerate(blocks))
        for word in (row // 2 * 2, row // 2 * 2 + 1)
    )
    turn = mpmath.sinpi if row % 2 else mpmath.cospi
    return mpmath.sqrt(-2 * mpmath.log(radial)) * turn(2 * angular)


def first_column(plan):
    """The c of each family, before it is divided by nu."""
    steps, values = len(plan["sigmas"]), [mpf(value) for value in plan["values"]]
    if plan["family"] == "bands":
        return (values + [mpf(0)] * steps)[:steps]
    pairs = list(zip(values[::2], values[1::2], strict=True))
    column = [mpf(1)]
    for t in range(1, steps):
        if plan["family"] == "taps":
            column.append(sum(weight * column[t - int(lag)] for lag, weight in pairs if lag <= t))
        else:
            column.append(sum(scale * decay ** (t - 1) for decay, scale in pairs))
    return column


def noises(plan, coordinate):
    """Each step's sigma clip (C^-1 z)_t, by substitution, not by the family's recurrence."""
    key = hashlib.blake2b(
        bytes.fromhex(plan["hash"]) + b"noise", key=bytes.fromhex(plan["key"]), digest_size=32
    ).digest()
    column = first_column(plan)
    assert abs(mpmath.norm(column) / plan["nu"] - 1) < 1e-9
    solved = []
    for step in range(len(column)):
        earlier = sum(column[step - t] * value for t, value in enumerate(solved))
        solved.append((normal(key, step, coordinate) - earlier) / column[0])
    return [
        n * sigma * plan["clip"] * plan["nu"]
        for n, sigma in zip(solved, plan["sigmas"], strict=True)
    ]


def grid_of(sigma, clip):
    return 2.0 ** (math.frexp(sigma * clip)[1] - 11)


def hard_sums(noise, grid):
    """Sums that are plain, tiny and huge, that cancel the noise, and that lie next to an edge."""
    cells = noise / grid
    edge = float(mpmath.nint(cells) + 0.5 - cells) * grid
    sums = [0.0, -0.0, 3.3 * 1024 * grid, -1e9 * grid, 5e-324, -1e-300]
    sums += [sys.float_info.max, -sys.float_info.max, (2**52 - 0.5) * grid, -(2**53 + 2) * grid]
    sums += [sign * (MOST_CELLS + past) * grid for sign in (1, -1) for past in (-1024, 1024)]
    sums += [float(-noise) - 0.3 * grid, float(-noise) + 0.3 * grid, edge + 2**30 * grid]
    sums += [edge, math.nextafter(edge, math.inf), math.nextafter(edge, -math.inf)]
    return sums + [edge + sign * 2.0**-bits * grid for sign in (1, -1) for bits in (11, 14, 33, 41)]


def update(total, noise, grid, divisor):
    place = Fraction(total) / Fraction(grid) + Fraction(
        int(mpmath.ldexp(noise / grid, 160)), 2**160
    )
    whole = round(place)
    assert abs(abs(place - whole) - Fraction(1, 2)) > 2.0**-100, "the reference needs more words"
    return float(max(-MOST_CELLS, min(MOST_CELLS, whole))) * (grid / divisor)


def compare(case, plan, coordinates):
    by_coordinate = [noises(plan, coordinate) for coordinate in coordinates]
    sums, expected = [], []
    for step, sigma in enumerate(plan["sigmas"]):
        grid = grid_of(sigma, plan["clip"])
        for by_step in by_coordinate:
            choices = hard_sums(by_step[step], grid)
            sums.append(choices[(len(sums) + case) % len(choices)])
            expected.append(update(sums[-1], by_step[step], grid, plan["divisor"]))
    assert 0.0 in expected
    layout = struct.Struct(f"={len(sums)}d")
    settings = {"CASE": case, "FIRST": coordinates.start, "COUNT": len(coordinates)}
    runs = list(layout.iter_unpack(library(settings, layout.pack(*sums))))
    assert len(runs) >= 4
    for run, updates in enumerate(runs):
        for index, (got, wanted) in enumerate(zip(updates, expected, strict=True)):
            # In hexadecimal, so that -0.0 differs from 0.0.
            assert got.hex() == wanted.hex(), (settings, run, index, sums[index], got, wanted)


def main():
    for case in range(CASES):
        plan = json.loads(library({"CASE": case}))
        assert plan["grid"] == grid_of(plan["sigmas"][0], plan["clip"])
        for coordinates in RANGES:
            compare(case, plan, coordinates)


if __name__ == "__main__":
    main()
