"""Ten functions of the standard library and numpy. Run as a program, it prints what timeit gives for each."""

import collections
import hashlib
import json
import re
import timeit

import numpy

ORDER = {"id": 48213, "paid": True, "items": [{"sku": "K-1092", "count": 2, "price": 12.5}]}
TEXT = json.dumps(ORDER)
WORDS = re.compile(r"\w+")
NUMBERS = [i * 7919 % 1009 for i in range(500)]
VECTOR = numpy.array(NUMBERS * 8, dtype=float)


def bench_nothing():
    pass


def bench_dumps():
    return json.dumps(ORDER)


def bench_count_words():
    return collections.Counter(WORDS.findall(TEXT))


def bench_sorted():
    return sorted(NUMBERS)


def bench_loop():
    return sum(number * number for number in NUMBERS)


def bench_cycles():
    for _ in range(20):
        ring = []
        ring.append(ring)


def bench_digest():
    return hashlib.sha256(VECTOR).digest()


def bench_numpy_sum():
    return VECTOR.sum()


def bench_numpy_sort():
    return numpy.sort(VECTOR)


def bench_numpy_fft():
    return numpy.fft.rfft(VECTOR)


if __name__ == "__main__":
    for name, function in list(globals().items()):
        if name.startswith("bench_"):
            calls, seconds = timeit.Timer(function, "import gc; gc.enable()").autorange()
            print(name, seconds / calls * 1e9)
