"""The models of section 6.2, and the default, as weights on the same kinds of evidence."""

import json
from dataclasses import dataclass
from typing import get_args

from kgstore.choices import UnderstandMethod
from kgstore.errors import check_choice
from kgstore.paths import packaged


@dataclass(frozen=True)
class SenseModel:
    """In the notation of table 6.1, where segment i takes a sense and segment j is its context."""

    prior: float = 1.0  # log P(sense | term)
    ir: float = 0.0  # IR(s_i, c_i).NP[s_j]
    cr: float = 0.0  # CR(c_i).NP[s_j]
    cr_concepts: float = 0.0  # CR(c_i).NP[c_j]
    tc_concept: float = 0.0  # TC(c_i, s_j)
    tc_term: float = 0.0  # TC(s_i, s_j), which cannot tell senses apart and so only moves boundaries
    by_token: bool = False  # the context is each word outside the segment, not the other segments
    # The same tables for the verb or preposition beside a segment, relative to their weight for noun phrases.
    object: float = 0.0
    subject: float = 0.0
    pp: float = 0.0
    entity_vector: float = 0.0  # the cosine of the sense's entity and s_j
    concept_vector: float = 0.0
    proper: float = 0.0  # a name, where nothing is known of the capitals
    untyped: float = -2.0  # an entity without a concept is half an answer
    listed: float = 0.0  # the lexicon has the sense
    remote: float = 0.7  # more weight on the prior of a sense that is 50 times rarer than the first, or worse
    first: float = 0.0  # the commonest sense
    # For a term that the lexicon has, whose priors are better than counted ones:
    lexicon_first: float = 0.0
    lexicon_prior: float = 0.0
    lexicon_name: float = 0.0
    work: float = 0.0  # the title of a film, song or album
    fame: float = 0.0
    article: float = 0.0
    is_title: float = 0.0  # the words are the entity's own name
    bare_name: float = 0.0  # a given name or a surname, of nobody in particular
    plural_name: float = 0.0
    # In a text that uses capitals for names:
    lower_name: float = -3.5
    capital_noun: float = -3.5
    named: float = 0.0  # the text has mentioned the entity, by a longer name or in an earlier sentence
    title: float = 0.0  # s_j is the sense's concept, or the region or qualifier in its entity's title


@dataclass(frozen=True)
class UnderstandSettings:
    # Sense evidence is measured against what the term would get in any sense. This share of that common part
    # stays, so that of two segmentations the one whose terms belong together wins.
    coherence: float = 0.08
    boundaries: float = 4.0  # a span's log-odds are far surer than a sum of pairwise scores
    # Words of one text are not independent: n of them count as n ** (1 - redundancy).
    redundancy: float = 0.35
    # In a text of two or three words, the others together count this much. Chosen on the odd rows of contrast_more.tsv.
    brief: float = 2.2
    # The models' weights of cosines are for CRX alone. With the distilled vectors beside it they count this much
    # more, which was chosen on the odd rows of benchmarks/contrast_more.tsv.
    distilled: float = 1.6
    nearness: float = 0.04  # how fast a context word fades with each word of distance
    function_word: float = 1.75  # against a function word being a name
    weakest: float = 0.2  # the probability below which a segment gets no concept
    adjective: float = 4.5  # against the language, in `German ministers`
    noun: float = 0.5  # short texts are mostly nouns
    verb_position: float = 2.5  # after `to` or a pronoun a word is a verb, and after `the` it is not
    beam: int = 128  # partial readings; the search is exact for three segments of any ambiguity
    prose_beam: int = (
        8  # in a sentence, where a sense depends on the words around it far more than on their senses
    )
    window: int = 48  # words; a longer text is read in pieces, so that time stays linear
    alternatives: int = 5  # of a query's segment; building each takes as long as a NumPy call or two
    readings: int = 1000  # the most that can be asked for, since the beam widens with it


SETTINGS = UnderstandSettings()

WEIGHTS_FILE = packaged("data", "senses.json")
# Each model's weights were fitted on its own, by benchmarks/fit_senses.py.
MODELS: dict[UnderstandMethod, SenseModel] = {
    "combined": SenseModel(**json.loads(WEIGHTS_FILE.read_bytes())),
    "concept": SenseModel(0.92, ir=0.76, cr=1.39, cr_concepts=0.48, proper=0.71),
    "cooccurrence": SenseModel(1.1, tc_concept=1.6, tc_term=1.0, proper=1.11),
    "independent": SenseModel(0.82, ir=1.01, by_token=True, proper=0.46),
    "frequent": SenseModel(),
}


_NAMES = get_args(UnderstandMethod)


def model_of(method: UnderstandMethod) -> SenseModel:
    check_choice("method", method, _NAMES)
    return MODELS["combined" if method == "default" else method]
