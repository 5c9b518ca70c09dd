"""Settles which matches of hard `[[text]]` rules stand, where they cannot all hold."""

from collections.abc import Sequence
from typing import NamedTuple


class Claim(NamedTuple):
    """One match's demand: the labels that each of its fragments may take."""

    start: int
    allowed: tuple[frozenset[int], ...]
    characters: int  # How many of them matched.
    is_ban: bool  # It comes from "never".
    whole: bool  # It adds a type, whose spans are exactly its matches.

    @property
    def stop(self) -> int:
        return self.start + len(self.allowed)


def settle(claims: Sequence[Sequence[Claim]]) -> list[list[Claim]]:
    """Of each rule's claims, those that stand.

    Claims are taken longest first, in fragments and then in characters, and then in the order of
    their rules. One is dropped, whole, if those before it leave one of its fragments no label.
    A ban is never dropped, and overrules only matches of fewer fragments. Against any other it is a
    contradiction, which the engine reports.
    """

    def rank(claim: Claim) -> tuple[int, bool, int]:
        return -len(claim.allowed), claim.is_ban, -claim.characters

    left: dict[int, frozenset[int]] = {}
    spanned: set[int] = set()
    standing: list[list[Claim]] = [[] for _ in claims]
    owned = [(claim, rule) for rule, own in enumerate(claims) for claim in own]
    for claim, rule in sorted(owned, key=lambda pair: rank(pair[0])):
        narrowed = {i: left.get(i, own) & own for i, own in enumerate(claim.allowed, claim.start)}
        fits = all(narrowed.values()) and (not claim.whole or spanned.isdisjoint(narrowed))
        if fits or claim.is_ban:
            left |= narrowed
            spanned.update(narrowed if claim.whole else ())
            standing[rule].append(claim)
    return [sorted(own, key=lambda claim: claim.start) for own in standing]
