"""The tuned constants of the linker."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LinkSettings:
    # Aliases
    # A phrase known only from anchors is a name if this share of its uses are links.
    link_probability: float = 0.05
    # A common noun gets a meaning from anchors alone (`bass` for the guitar) given this many, and this share.
    noun_anchors: int = 5
    noun_anchor_share: float = 0.25
    anchor_share: float = 0.02  # a rarer target of an anchor is an editor's one-off
    noun_share: float = 0.3  # below it, a bare word such as `play` is likelier a verb or an adjective
    modifier_share: float = 0.3  # above it, a name before a noun is an adjective: an `English` actor
    plural_share: float = 0.2  # `glasses` is a noun of its own if WordNet saw it this often beside `glass`
    # Priors
    usage_characters: int = 8_000  # a document counts once for a phrase, and has used most of its own by then
    anchor_power: float = 0.75  # links come in bursts from one subject area, so their counts are damped
    main_title: float = 3.0  # an unqualified title was chosen as the main meaning by the wiki's editors
    short_form: float = 0.3  # a surname is used for a person less readily than a title is
    lemma: float = 2.0  # a tagged use in WordNet's small corpus is worth more than one link
    case_floor: float = 0.05  # neither case is ever ruled out, since queries come in lower case
    own_share: float = 0.8  # the user's own records and aliases take this much of a term's prior
    # Choosing among meanings
    clear_prior: float = 0.9  # above it the context is not consulted
    candidates: int = 6
    rarest: float = 0.01
    overlap: float = 1.2  # log-odds that one signature stem in the paragraph is worth
    short_overlap: int = 2  # a bare surname needs this many, or it is someone else


SETTINGS = LinkSettings()
