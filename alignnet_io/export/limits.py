"""Limits on the size of a request. Python and a served model check the same declarations."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Limit(NamedTuple):
    """The most that one size of a request may be, or the product of several.

    `Limit(["batch", "before", "after"], 2**24)` bounds the pairs that an aligner scores. In a
    product, a size of zero counts as one.

    Attributes:
        sizes: Each is "batch", or one of the `axes` or `measures` of a `checks.Input`.
        most: The largest value that is taken.
        cure: What the user can do, as a sentence without its full stop.
    """

    sizes: Sequence[str]
    most: int
    cure: str = "Send less at once"

    def message(self) -> tuple[str, str]:
        """What a refusal says before and after the sizes that came."""
        return f"{' x '.join(self.sizes)} is ", f", and the limit is {self.most:,}. {self.cure}"


def require(limits: Iterable[Limit], **sizes: int | None) -> None:
    """Raises a ValueError at the first limit that is passed. An unknown size counts as one."""
    for limit in limits:
        factors = [int(sizes.get(name) or 1) for name in limit.sizes]
        if math.prod(factors) > limit.most:
            before, after = limit.message()
            raise ValueError(f"{before}{' x '.join(map(str, factors))}{after}.")
