# Never edit it: later releases must run it as it is. Python files became subjects with format 3.

NUMBERS = list(range(100))


def bench_sum():
    return sum(NUMBERS)
