"""First guesses at what a search costs, for use until the text has been measured. They never change a match.

Costs are in processor cycles for each byte of text.
"""

import math
import string

NO_LITERAL_COST = 0.8
"""Of running one branch's automaton over all of the text."""
COST_OF_SHORT_LITERALS = 0.15
"""Of the second pass, which short literals share."""

_SHARES = {
    string.ascii_lowercase: 0.36,
    string.digits: 0.24,
    " ": 0.13,
    "etaoinsrl": 0.08,
    string.ascii_uppercase: 0.06,
    string.punctuation: 0.06,
    ".:": 0.05,
    "\n": 0.01,
    "".join(map(chr, range(256))): 0.01,
}
BYTE_CHANCES = [sum(share / len(kind) for kind, share in _SHARES.items() if chr(byte) in kind) for byte in range(256)]


def chance_of(members: int) -> float:
    return sum(chance for byte, chance in enumerate(BYTE_CHANCES) if members >> byte & 1)


def literal_cost(weight: float, stride: int) -> float:
    """Following up its hits, and the room that it takes in the tables. A letter has a weight of 1."""
    return 100 * math.pow(32, -weight) + (1e-5 if stride >= 4 else 1e-3)
