"""The tuned constants of the `cooccur` stage."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CooccurSettings:
    # Which of the ways to know a mention's sense are used. See `mentions.label_mentions`.
    ways: tuple[str, ...] = ("link", "own", "repeat", "alias", "context", "rule", "sole", "topic")
    piece: int = 24  # mentions; a longer sentence is a list, and its pairs would grow with the square
    topic_sentences: int = 20  # further down, an article is often about something else
    # Section 8.2 asks for 1,000 occurrences on the web. The threshold here is 1 at this many mentions and
    # grows with their square root: 3 for 40M words, and about 30 for English Wikipedia.
    vocabulary_scale: int = 1_200_000
    # A context seen once matters while little else is known. After that it is noise, and most of the rows.
    singles_until: int = 150
    rarest_share: float = 1 / 8000  # of an owner's contexts, which bounds its rows


SETTINGS = CooccurSettings()
