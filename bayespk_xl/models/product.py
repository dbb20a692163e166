"""The products of a drug that differ in what a mg holds, or in how it is absorbed."""

from __future__ import annotations

from typing import NamedTuple


class Product(NamedTuple):
    name: str = ""
    words: tuple[str, ...] = ()
    """Any of these in a medication's name says that it is this product."""
    salt_factor: float | None = None
    """The model's mg in one mg of it. None for a product that the models do not describe."""


class Combination(NamedTuple):
    """A product that is ordered by the mass of two drugs together."""

    name: str
    factor: float
    """Its mg for each mg of the drug."""


class DoseBasis(NamedTuple):
    """What a case's amounts, and the doses advised, are mg of: the product of the latest dose."""

    name: str = ""
    salt_factor: float = 1.0
    converted: tuple[int, ...] = ()
    """The rows of other products, whose amounts have been turned into this one's."""


AS_THE_MODEL = DoseBasis()
