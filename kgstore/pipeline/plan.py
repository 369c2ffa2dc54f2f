"""The stages of a build, in the order in which they run."""

from kgstore.pipeline import (
    cooccur,
    corrections,
    count,
    distil,
    documents,
    generalise,
    index,
    knowledge_tables,
    networks,
    ngrams,
    priors,
    queries,
    read,
    roles,
    terms,
)
from kgstore.pipeline.embed import stage as embed
from kgstore.pipeline.identify import stage as identify
from kgstore.pipeline.isa import stage as isa
from kgstore.pipeline.link import stage as link
from kgstore.pipeline.senses import stage as senses

# The stages that read the user's small files come early, so that a mistake in one shows at once.
STAGES = (
    *(module.STAGE for module in (corrections, networks, knowledge_tables, read, count)),
    distil.ENCODER_STAGE,
    *(
        module.STAGE
        for module in (
            distil,
            identify,
            link,
            index,
            embed,
            isa,
            priors,
            senses,
            terms,
            roles,
            queries,
            ngrams,
            cooccur,
            generalise,
        )
    ),
    documents.STAGE,
)

# Neither `classify` nor the network's questions read their tables, so the starter puts them off.
DEFERRED = tuple(module.STAGE for module in (embed, roles, queries, ngrams, cooccur, generalise))
