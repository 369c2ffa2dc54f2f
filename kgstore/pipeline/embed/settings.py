"""Training parameters, by preset."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EmbedSettings:
    dimensions: int = 200
    window: int = 9
    negative: int = 5
    sample: float = 3e-5  # thins frequent words, which buys more per minute than another epoch would
    # The CRX corpus has each paragraph twice, as words and with entities, so an epoch is two readings.
    crx_epochs: int = 2
    ccx_epochs: int = 3
    # A small corpus gets more epochs, until it has been given about this many tokens.
    least_tokens: int = 20_000_000
    most_epochs: int = 20
    word_count: int = 8  # four occurrences, each read twice
    entity_count: int = 3
    # An entity with a text of its own is put into it at this interval, so that it gets a vector though no
    # other text mentions it. A long text has it once a paragraph, lest it drown the real mentions.
    own_interval: int = 8
    short_text_sentences: int = 6
    own_text_words: int = 8  # a record with less has only its name, which says nothing new
    # A gloss never holds the word that it defines. Where glosses are most of the corpus, each is read between
    # the names of its synset and of that one's parents, or most words would hardly be seen at all.
    named_glosses: bool = False
    # When a store is extended, a known word moves in proportion to how much of its use is new, up to this.
    most_drift: float = 0.5


PRESETS = {
    "default": EmbedSettings(),
    "paper": EmbedSettings(dimensions=500, sample=1e-3, crx_epochs=10, ccx_epochs=10),
    "starter": EmbedSettings(
        dimensions=100, crx_epochs=2, ccx_epochs=2, least_tokens=0, word_count=6, named_glosses=True
    ),
    "quick": EmbedSettings(dimensions=100, window=5, crx_epochs=1, ccx_epochs=2, least_tokens=0),
}
