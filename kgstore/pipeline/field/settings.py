"""The constants by which a field is learned."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FieldSettings:
    # Terms. A spread is a number of texts, in which a text that repeats a phrase counts for more.
    name_spread: float = 3.0
    phrase_spread: float = 5.0  # fewer could be one thread or one customer
    keyness: float = 1.5  # the log of how much commoner than in general English a term's words must be
    association: float = 0.04  # at the weakest joint of a phrase
    fixed_phrase: float = 0.25  # the association from which `large` or `new` is part of a term
    nominal: float = 0.025  # the share of a word's uses that must show it to be a noun
    everyday: float = 1e-5  # the frequency in general English from which an adjective judges, not names
    explained: float = (
        0.02  # the share of texts that must spell out an abbreviation which is not its initials
    )
    most_spellings: int = 500_000
    most_terms: int = 30_000
    # Kinds
    contexts: int = 400  # sentences of each term that are looked at
    compound: float = 0.5  # `the SQuAD dataset`, beside a statement; a third of it without `the`
    # A term's compounds count in full if this share of its neighbours, or this many statements, give the same kind.
    bearing_neighbours: float = 0.25
    bearing_statements: float = 2.0
    known_kind: float = 0.8  # how sure the store's concept for a name is
    doubt: float = 1.0  # the evidence that every term has for no kind
    most_seeds: int = 3000  # terms of a stated kind that the others are compared with
    sure_seed: float = 0.5  # the share of evidence from which such a term counts in full
    ridge: float = 1.0
    kind_share: float = 0.25  # of a term's evidence, which makes a kind its concept
    neighbour_share: float = 0.38  # the same for a kind that only its neighbours have
    # Meanings. A fit is the cosine of a meaning's own words and the words around the term.
    prior: float = 0.7  # the power of a meaning's prior in general English
    fit: float = 12.0  # log-odds for a fit of one
    agreement: float = 3.0  # for a meaning that has all the kinds that the texts give the term
    other_capitals: float = 2.5  # against a meaning that is written with other capitals
    new_meaning: float = 0.5  # the log-odds of a meaning that the store lacks, when the texts say what it is
    overuse: float = 0.4  # more for each unit of keyness above `usual_keyness`, and less below it
    usual_keyness: float = 4.0
    least_fit: float = 0.2  # of a known meaning that is taken as the field's
    clear: float = 0.6  # the probability from which a known meaning is taken as the field's
    signature_stems: int = 30


SETTINGS = FieldSettings()
