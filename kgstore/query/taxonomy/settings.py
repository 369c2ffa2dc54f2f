"""The tuned constants of the questions to the IsA network."""

from dataclasses import dataclass


@dataclass(frozen=True)
class TaxonomySettings:
    # Rankings
    smoothing: float = 20.0  # the weight of every concept's unseen instances, lest one of one win
    higher: float = 0.7  # what is left of a common ancestor's score for each one below it
    # Paths
    doubt: float = 0.35  # the chance that a single statement in text is wrong
    rarity_power: float = 0.15  # an edge from a rare meaning is still true, but less of an answer
    curated_step: float = 0.97  # sure, but a far ancestor is less of an answer
    text_step: float = 0.8  # errors add up along a path of extracted edges
    # The search is bounded, so that it takes milliseconds on a network of any size.
    first_edges: int = 100
    later_edges: int = 5
    weakest_path: float = 0.1
    max_nodes: int = 500
    # Grading
    typical_instances: int = 30  # they make a concept's prototype
    membership: float = 0.6  # what a certain but atypical instance scores; typicality earns the rest
    ranked_instances: int = 5000  # beyond these, an instance is too light for its weight to add anything
    share_power: float = 0.25  # weights fall off steeply, and people's ratings do not
    synonym: float = 0.9  # the strength of the step between two names of one thing
    # With no path, an instance that is more like the prototype than a stranger is gets a little of the excess.
    stranger: float = 0.15
    guess: float = 0.25
    # Inference from neighbours
    neighbours: int = 25  # about as many as are still of one kind
    neighbour_power: float = 4.0  # the nearest few should outvote the many that are merely related
    min_voters: int = 2  # one neighbour's concept is its own affair
    min_vote: float = 0.2  # the share that the first concept needs
    # Doubts
    weak_support: float = 1.5  # less is a single statement
    min_peers: int = 8  # fewer well-attested instances give no reliable prototype
    peers: int = 200  # more would not move their centre
    min_spread: float = 0.08  # peers that were written from one template are too alike to judge by
    outlier: float = 2.5  # standard deviations below their similarity to it
    # Categorization
    path_weight: float = 0.45  # a path settles broad categories; the vectors choose among several paths
    prototype_weight: float = 1.0  # typical instances count as much as the name
    by_head: float = 0.7  # how fully `animal` stands for `four-footed animal`


SETTINGS = TaxonomySettings()
