"""Python functions as workloads. Importing the file is their set-up.

rib bench examples/functions.py
"""

import json
import re

ORDER = {"id": 48213, "paid": True, "items": [{"sku": "K-1092", "count": 2, "price": 12.5}]}
REQUEST = re.compile(r"(GET|POST) (/\S*) HTTP/1\.[01]")


def bench_dumps() -> str:
    return json.dumps(ORDER)


def bench_match() -> object:
    return REQUEST.match("GET /orders/48213 HTTP/1.1")
