"""The tuned constants of the `senses` stage."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SenseSettings:
    # Weighing. A Hearst statement or an imported count weighs 1. A statement about an entity is made once however
    # famous it is, so it is weighed by the mentions of its name instead, to this power.
    fame_power: float = 0.35
    # What many texts call a famous name must be able to outweigh its one definition, so each statement about it
    # gets the definition's weight, to this power.
    famous_statement: float = 0.3
    words_per_mention: int = 8  # a subject seldom has more mentions than its article has words, over this
    field_text: float = 100.0  # mentions elsewhere that one of the user's documents is worth
    head_word: float = 0.7  # `relation extraction` is a task before it is an extraction
    later_conjunct: float = 0.7  # "a politician and actor" is mostly the first
    merged_synset: float = 0.6  # an article's own definition outweighs the synset that was matched with it
    category: float = 0.3  # an article has dozens, and many are trivia
    infobox: float = 0.5  # its type is true but broad: a person, a settlement
    repeated: float = (
        0.25  # a title, a definition and a synset that say the same do not make it thrice as typical
    )
    apposition: float = 0.6  # "Wi-Fi, an effort which …" is often about the occasion
    kind_among_names: float = (
        5.0  # a common noun's weight is divided by 1 + this under a concept whose instances are all names
    )
    aptness: float = 4.5  # doublings of a statement's weight for a cosine of one, up to one either way
    usual_cosine: float = 0.18  # of an instance and its concept
    known_phrase: float = 0.7  # the share of "American rock band" for `rock band`; `band` gets it all
    shared_phrase: float = 0.3  # and to `american rock band`, which is in no dictionary
    shared_by: int = 3  # the statements that make such a phrase a concept
    inherited: float = 0.6  # the share of a WordNet edge that goes to a familiar ancestor
    field_inherited: float = (
        0.25  # the share that goes one step up from the kind of a name in the user's documents
    )
    inherited_edges: int = 3
    edge_prior: float = 0.01  # a term has the edges of each entity that it names this often, and of its own
    trusted_lead: float = 3.0  # how many times the user's edges and senses outweigh all the others
    # How many plain statements in text each kind of evidence is worth, when asking whether an edge is true.
    entity_support: float = 3.0
    curated_support: float = 6.0
    # Concepts. Which meaning a word has as a concept is decided by its prior, with these weights beside it:
    witnesses: float = 1.5  # for the share of its instances that WordNet puts under that meaning
    signatures: float = 1.0  # for how much the meaning's text is like those of its instances
    guessed_name: float = 0.5  # that meaning is still a guess, so its ancestors name a sense less readily
    later_meaning: float = 1.0  # a word names its n-th meaning n to this power times less readily
    decay: float = 0.8  # per step up the taxonomy
    max_depth: int = 8
    nearness: float = 0.7  # a name loses this much more per step: a river's bank is a slope, not a formation
    familiar: float = 150.0  # uses as a concept, beyond which a word is no plainer
    everyday_phrase: float = 0.82  # the familiarity from which `programming language` is said, not `language`
    phrase_lead: float = 1.5  # which is enough to put such a phrase before its head word
    usual_phrase: float = 0.5  # so is having this share of the statements with that head
    broad: int = 8000  # a concept over this many synsets is half as good a name for a sense
    vague_edge: float = 0.5  # what is left of an edge to a vague or very broad concept: `series`, `person`
    dominant: float = 0.5  # an imported edge is followed upwards if it has this share of its instance
    max_listed_concepts: int = 200_000  # of an imported network's concepts, the most used are kept in memory
    # Clusters
    overlap: float = 0.5  # section 8.1: concepts that share more of their instances are alike
    overlap_heads: int = 8  # an instance's heaviest head words; the pairs grow with the square
    agreement: float = 0.25  # what each further statement adds to a concept's fit
    same_thing: float = 0.4  # the fit at which a synset and an article of one name are taken to be one sense
    main_meaning: float = 0.6  # the prior from which a meaning takes the statements that fit none
    max_clusters: int = 24  # lighter concepts join these, or no sense
    # Senses
    min_prior: float = 0.012  # a rarer meaning is one that few people know
    well_known: int = 30  # an entity that fewer texts refer to needs a higher prior, in proportion,
    obscure: float = 0.12  # down to this share,
    in_dictionary: float = 0.3  # or to this one if a dictionary has it
    min_cluster: float = 0.06  # a cluster with no entity needs more, since it may only be noise
    max_senses: int = 8
    max_concepts: int = 16
    min_fit: float = 0.12
    # Dividing the work
    rows_per_task: int = 250_000
    rows_per_part: int = 1_500_000
    bulk_rows: int = 500_000  # from this many imported edges, weighing each in Python would take too long


SETTINGS = SenseSettings()
