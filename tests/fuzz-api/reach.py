"""Fails unless a run of schemathesis got past the input checks of every operation.

usage: reach.py OPENAPI_FILE HAR_FILE
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

# A 404 is mostly about a name in the path, which is looked up before the rest is checked. These
# two are missed only after every check, and a sandbox has neither.
LOOKED_UP_LAST = ("FIX session", "accepted risk")


def is_past_the_checks(response):
    status = response["status"]
    if status == 404:
        return any(thing in response["content"]["text"] for thing in LOOKED_UP_LAST)
    return 200 <= status < 300 or status in (403, 409, 422)


def responses_to(method, path, entries):
    pattern = re.compile(re.sub(r"\{\w+\}", "[^/]+", path))
    return [
        entry["response"]
        for entry in entries
        if entry["request"]["method"] == method
        and pattern.fullmatch(urlsplit(entry["request"]["url"]).path)
    ]


def main():
    document, report = (json.loads(Path(name).read_bytes()) for name in sys.argv[1:])
    operations = [
        (method.upper(), path)
        for path, methods in document["paths"].items()
        for method in methods
    ]
    missed = []
    for method, path in operations:
        responses = responses_to(method, path, report["log"]["entries"])
        if not any(map(is_past_the_checks, responses)):
            statuses = Counter(response["status"] for response in responses)
            missed.append(f"  {method} {path}, by status: {dict(statuses)}")
    if missed:
        sys.exit("\n".join(["No request got past the input checks of:", *missed]))
    print(f"Requests got past the input checks of all {len(operations)} operations.")


if __name__ == "__main__":
    main()
