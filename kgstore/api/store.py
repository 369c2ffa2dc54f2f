"""`open`, and the `Store` that it gives."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, overload

import duckdb

from kgstore.api.arguments import checked_methods
from kgstore.api.starter import begin_starter, ensure_starter
from kgstore.choices import (
    SPACY_MODEL,
    CategorizeMethod,
    ClassifyMethod,
    ContextRank,
    ContextRole,
    EmbedMethod,
    ExportFormat,
    NeighbourKind,
    NeighbourModel,
    Rank,
    RelatednessMethod,
    UnderstandMethod,
    VectorModel,
)
from kgstore.errors import UsageError
from kgstore.model.esa import DENSE_BAG_SIZE
from kgstore.model.labels import Labels
from kgstore.numeric.linalg import Floats
from kgstore.paths import StrPath, user_path
from kgstore.query import cooccurrence
from kgstore.query.classify.classifier import Classifier
from kgstore.query.relatedness.embed import conceptualize, embed
from kgstore.query.relatedness.pairs import relatedness
from kgstore.query.relatedness.similar import similar
from kgstore.query.taxonomy import categorize, concepts, graph, inference, instances, isa
from kgstore.query.taxonomy.concepts import Concept, Sense
from kgstore.query.taxonomy.inference import Doubt
from kgstore.query.taxonomy.isa import IsA
from kgstore.results import Interpretation, Prediction, Scored, Segment, Topic
from kgstore.store.database import Database, Parameters
from kgstore.store.diff import Change, diff
from kgstore.store.info import StoreInfo, info
from kgstore.text import cleaning
from kgstore.text.batches import Texts, strings
from kgstore.text.cleaning.message import about_message, about_messages

if TYPE_CHECKING:  # these are slow to load, so each method imports what it needs
    import networkx as nx
    from gensim.models import KeyedVectors

    from kgstore.api.sql_functions import Functions
    from kgstore.query.experimental.coref import Coreference
    from kgstore.query.experimental.sentences import Preferences
    from kgstore.query.experimental.triples import Triple
    from kgstore.query.glossary import Term
    from kgstore.query.search.ranking import Hit
    from kgstore.query.understand.interpreter import Interpreter
    from kgstore.query.understand.mentions.finder import Mention


@checked_methods
class Store:
    """An open store, read-only and safe to share between threads. Get one from `kgstore.open`.

    A term such as `apple` stands for all its meanings. To pick one, pass a sense's key (`apple/fruit`) or an
    entity's key. Methods that read texts ignore markup, web addresses, quoted replies and footers, unless
    `clean` is false. Offsets refer to the text as it was given. The attribute `db` is not public.

    In the examples, `kg` is the starter store, and `tickets.duckdb` was built from `data/examples/tickets.csv`.
    """

    def __init__(self, db: Database) -> None:
        # A new user's starter is only begun. The methods that use this need no more of it.
        self._opened = db

    @property
    def db(self) -> Database:
        return self._opened.whole

    @property
    def path(self) -> Path:
        """The store's file.

        >>> kg.path.suffix
        '.duckdb'
        """
        return self.db.path

    def close(self) -> None:
        """Close the file.

        >>> other = kgstore.open(kg.path)
        >>> other.close()
        """
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Store({str(self._opened.path)!r})"

    # Labelling texts

    def classify(
        self,
        texts: Texts,
        labels: Labels,
        *,
        bootstrap: bool = False,
        method: ClassifyMethod = "default",
        dimensions: int | None = None,
        threshold: float | None = None,
        multi_label: bool = False,
        encoder: StrPath | None = None,
        explain: bool = False,
        clean: bool = True,
    ) -> list[Prediction]:
        """Give each text the label that fits it best. A text with no known word gets `label=None`.

        So does a text that is not in English, and a warning says how many there were.

        Args:
            texts: Strings, tuples of the columns that make up each text, or a column or frame of them.
            labels: A list of names or of `Label`, or a mapping from name to description.
            bootstrap: Also learn from the unlabelled texts themselves (self-training).
            method: `default` gives probabilities. The methods from Shalaby and Zadrozny (2018) give
                similarities: `esa`, `crx`, `ccx`, `many-to-many`, `best-match` and `hungarian`.
            dimensions: For their methods, the number of entities that represent a text.
            threshold: The lowest score to accept. Below it the answer is a parent label, or None.
            multi_label: Score each label by itself, and list in `Prediction.labels` all that reach the
                threshold, which is then 0.35 unless given.
            encoder: The Hugging Face name or the folder of an ONNX sentence encoder, which also reads the
                texts. Of more than 2,000 texts it reads a sample, and the classifier learns from that.
            explain: Fill in the words and entities behind each answer.

        >>> kg.classify(["The goalie stopped 40 shots"], ["sports", "business"])[0].label
        'sports'
        """
        classifier = self.classifier(
            labels,
            method=method,
            dimensions=dimensions,
            threshold=threshold,
            multi_label=multi_label,
            encoder=encoder,
            clean=clean,
        )
        if bootstrap:
            return classifier.adapt_predict(texts, explain=explain)[1]
        if encoder:
            texts = list(strings(texts))
            classifier = classifier.learn_from_encoder(texts)
        return classifier.predict(texts, explain=explain)

    def classifier(
        self,
        labels: Labels,
        *,
        method: ClassifyMethod = "default",
        dimensions: int | None = None,
        threshold: float | None = None,
        multi_label: bool = False,
        encoder: StrPath | None = None,
        clean: bool = True,
        literal: bool = False,
    ) -> Classifier:
        """Make a classifier to train, save, or use on many batches. The arguments are as for `classify`.

        With `literal`, the labels are your own names, such as products, and a description lists a name's aliases.
        A text then gets every name that it mentions.

        >>> classifier = kg.classifier({"billing": "charges and invoices", "delivery": "parcels"})
        >>> classifier.predict(["I was charged twice"])[0].label
        'billing'
        """
        return Classifier(
            self._opened,
            labels,
            literal=literal,
            method=method,
            dimensions=dimensions,
            threshold=threshold,
            multi_label=multi_label,
            encoder=None if encoder is None else os.fspath(encoder),
            clean=clean,
        )

    def load_classifier(self, source: StrPath | bytes) -> Classifier:
        """Load a classifier from the file that `Classifier.save` wrote, or from `Classifier.to_bytes`.

        >>> kg.classifier(["sports", "business"]).save("news.model")
        >>> kg.load_classifier("news.model").labels
        ('sports', 'business')
        """
        return Classifier.load(self._opened, source)

    def topics(
        self,
        texts: Texts,
        count: int | None = None,
        *,
        labels: Labels | None = None,
        threshold: float | None = None,
        clean: bool = True,
    ) -> list[Topic]:
        """Group unlabelled texts into named topics, the largest first.

        A text with no known word is in none, nor is a non-answer such as `n/a`, or a text in another language.

        Args:
            texts: As for `classify`. The topics are found in a sample of 5,000, and every text then gets one.
            count: The number of topics. Default: chosen from the texts, up to 30.
            labels: As for `classify`. Only the texts that fit none of them are put into topics.
            threshold: The lowest score at which a text fits a label. Default: 0.5.

        >>> texts = ["late parcel", "lost parcel", "parcel damaged", "wrong invoice", "invoice unpaid"]
        >>> [topic.rows for topic in kg.topics(texts, 2)]
        [(0, 1, 2), (3, 4)]
        """
        from kgstore.query.topics.topics import find_topics

        rows = list(strings(texts))
        return find_topics(self.db, lambda: rows, count, labels, threshold, clean).with_rows()

    def keyphrases(self, texts: Texts, top: int = 50, *, clean: bool = True) -> list[Scored]:
        """Find the technical terms and names that are characteristic of these texts, best first.

        >>> texts = ["The solar panel is dirty.", "We replaced the solar panel.", "Is a solar panel worth it?"]
        >>> kg.keyphrases(texts, 1)[0].name
        'solar panel'
        """
        from kgstore.query.topics.keyphrases import keyphrases

        return keyphrases(self.db, strings(texts), top, clean)

    def search(self, query: str, top: int = 10) -> "list[Hit]":
        """Search the documents that the store was built from, by words and by meaning. The best come first.

        >>> with kgstore.open("tickets.duckdb") as tickets:
        ...     tickets.search("flat battery")[0].id
        '008'
        """
        from kgstore.query.search.ranking import search

        return search(self.db, query, top)

    def glossary(self, top: int = 200) -> "list[Term]":
        """List the terms of the documents that the store was built from, the most characteristic first.

        >>> with kgstore.open("tickets.duckdb") as tickets:
        ...     concepts = {term.name: term.concept for term in tickets.glossary(50)}
        """
        from kgstore.query.glossary import glossary

        return glossary(self.db, top)

    # What things are

    def concepts(
        self,
        term: str | Sequence[str],
        top: int = 10,
        *,
        rank: Rank = "typicality",
        explain: bool = False,
        infer: bool = True,
    ) -> list[Concept]:
        """Say what a term is, best first: `fruit` for `pear`. For a list of terms, what they all are.

        Args:
            rank: `typicality` is P(concept | term), `reverse` is P(term | concept), `basic` is their smoothed
                product, and `npmi` is normalised pointwise mutual information.
            explain: Add each concept's sources, patterns, counts and examples.
            infer: If a known term has no concepts, guess them from similar terms and mark them `inferred`.

        >>> kg.concepts(["china", "india", "brazil"])[0].name
        'country'
        """
        terms = [term] if isinstance(term, str) else list(term)
        return concepts.concepts(self._opened, terms, top, rank, evidence=explain, infer=infer)

    def instances(self, concept: str, top: int = 10, *, rank: Rank = "typicality") -> list[Scored]:
        """List examples of a concept, best first: `pear` for `fruit`. A phrase such as `car brand` works too.

        `rank` is as for `concepts`. Here `typicality` is P(instance | concept).

        >>> "Jupiter" in [each.name for each in kg.instances("planet")]
        True
        """
        return instances.instances(self._opened, concept, top, rank)

    def senses(self, term: str) -> list[Sense]:
        """List a term's senses, the likeliest first. Empty for a known term that has no concept.

        >>> {"programming language", "snake"} <= {sense.concept for sense in kg.senses("python")}
        True
        """
        return concepts.senses(self._opened, term)

    def isa(self, instance: str, concept: str) -> IsA:
        """Tell whether one term is a kind or an example of another, as a score from 0 to 1 and a path.

        >>> bool(kg.isa("poodle", "animal")), bool(kg.isa("poodle", "plant"))
        (True, False)
        """
        return isa.isa(self._opened, instance, concept)

    def ancestors(self, term: str, top: int = 50) -> list[Scored]:
        """List every concept above a term, at any distance, ranked by the strength of the best path to it.

        >>> {"dog", "animal"} <= {each.name for each in kg.ancestors("poodle")}
        True
        """
        return graph.ancestors(self._opened, term, top)

    def taxonomy(self, term: str, *, up: int = 2, down: int = 1, top: int = 10) -> "nx.DiGraph":
        """Give the taxonomy around a term, as a networkx graph with edges from instance to concept.

        It reaches `up` steps above the term and `down` below, by the `top` edges of each node. Nodes are
        normalised terms and have a `name` to show; edges have a `strength` from 0 to 1.

        >>> kg.taxonomy("poodle").has_edge("poodle", "dog")
        True
        """
        return graph.taxonomy(self._opened, term, up, down, top)

    def cycles(self, top: int = 100) -> list[tuple[str, ...]]:
        """Find cycles in the IsA network, such as A is a B and B is an A. The shortest and strongest come first.

        >>> all(len(cycle) > 1 for cycle in kg.cycles(3))
        True
        """
        return graph.cycles(self.db, top)

    def doubts(self, term: str | None = None, top: int = 20) -> list[Doubt]:
        """List the IsA edges that may be wrong, to review. With `term`, only that term's edges.

        >>> all(doubt.contradicts or doubt.score > 0 for doubt in kg.doubts("fruit"))
        True
        """
        return inference.doubts(self.db, term, top)

    def categorize(
        self,
        terms: Texts,
        categories: Labels,
        bootstrap: bool = False,
        *,
        method: CategorizeMethod = "combined",
        model: VectorModel = "crx",
    ) -> list[Prediction]:
        """Put each term into one of the categories, which are given like the labels of `classify`.

        `rocchio` picks the category with the nearest vector in `model`, as in Shalaby and Zadrozny (2018).
        `combined` also uses paths in the IsA network and each category's typical instances. With `bootstrap`,
        the categories learn from the batch (their Algorithm 1). A term with no known word gets `label=None`.

        >>> [each.label for each in kg.categorize(["salmon", "violin"], ["fish", "instrument"])]
        ['fish', 'instrument']
        """
        return categorize.categorize(
            self.db, terms, categories, method=method, model=model, bootstrap=bootstrap
        )

    # Short texts and sentences

    @cached_property
    def _interpreter(self) -> "Interpreter":
        from kgstore.query.understand.interpreter import Interpreter

        return Interpreter(self.db)

    @cached_property
    def _preferences(self) -> "Preferences":
        from kgstore.query.experimental.sentences import Preferences

        return Preferences(self.db, partial(self.chunk, clean=False))

    def context(
        self,
        term: str | None = None,
        *,
        concept: str | None = None,
        role: ContextRole = "np",
        top: int = 10,
        rank: ContextRank | None = None,
        inherit: bool = True,
    ) -> list[Scored]:
        """List the phrases that are seen with a term, with one sense of it, or with a concept's instances.

        Args:
            concept: With a term, it picks the sense. Without one, it is the concept to ask about.
            role: `np` gives noun phrases in the same sentence, `subject` and `object` give the verbs that it is
                the subject or object of, and `pp` gives the prepositions before it.
            rank: `distinctive` favours phrases that are rare beside other terms.
            inherit: For a term that was seldom seen, fill in the phrases of its concept.

        >>> "tea" in [each.name for each in kg.context("coffee", rank="distinctive", top=30)]
        True
        """
        return cooccurrence.context(self.db, term, concept, role, top, rank or "probability", inherit)

    def verb_concepts(
        self,
        verb: str,
        *,
        role: ContextRole = "object",
        top: int = 10,
        rank: ContextRank | None = None,
    ) -> list[Scored]:
        """List the concepts that a verb phrase (`eat`, `ate`, `invest in`) takes as its `object` or `subject`.

        >>> "food" in [each.name for each in kg.verb_concepts("eat")]
        True
        """
        return cooccurrence.verb_concepts(self.db, verb, role, top, rank or "probability")

    @overload
    def understand(
        self,
        text: str,
        *,
        method: UnderstandMethod = ...,
        mend: bool = ...,
        explain: bool = ...,
        clean: bool = ...,
    ) -> Interpretation: ...

    @overload
    def understand(
        self,
        text: Texts,
        *,
        method: UnderstandMethod = ...,
        mend: bool = ...,
        explain: bool = ...,
        clean: bool = ...,
    ) -> Any: ...

    def understand(
        self,
        text: str | Texts,
        *,
        method: UnderstandMethod = "combined",
        mend: bool = False,
        explain: bool = False,
        clean: bool = True,
    ) -> Interpretation | list[Interpretation] | Iterator[Interpretation]:
        """Split a query or other short text into segments, and find each one's concept and entity.

        The result also has the text's head and, if the store has a catalogue, its categories. A text without
        words has no segments, and one of over 10,000 characters raises `LimitError`.

        Args:
            text: One text. A list, column or frame gives a list, and an iterator gives a lazy iterator. In
                those, a text that is too long gets a warning and no segments.
            method: `combined` uses all evidence. `concept`, `cooccurrence` and `independent` are the models of
                Simoncic (2015). `frequent` ignores the context and takes the most frequent sense.
            mend: Correct typos.
            explain: Fill in each segment's evidence.

        >>> [segment.text for segment in kg.understand("new york hotels").segments]
        ['new york', 'hotels']
        """
        if isinstance(text, str):
            return self.readings(text, top=1, method=method, mend=mend, explain=explain, clean=clean)[0]
        read = partial(self._interpreter.stream, method=method, mend=mend, explain=explain)
        stream = about_messages(strings(text), clean, read)
        return stream if isinstance(text, Iterator) else list(stream)

    def readings(
        self,
        text: str,
        *,
        top: int = 5,
        method: UnderstandMethod = "combined",
        mend: bool = False,
        explain: bool = False,
        clean: bool = True,
    ) -> list[Interpretation]:
        """Give the `top` best interpretations of a short text. The first is what `understand` gives.

        >>> best, second = kg.readings("jaguar speed", top=2)
        >>> best.score >= second.score
        True
        """
        read = partial(self._interpreter.readings, method=method, top=top, mend=mend, explain=explain)
        return about_message(text, clean, read)

    def chunk(self, text: str, *, method: UnderstandMethod = "combined", clean: bool = True) -> list[Segment]:
        """Split a text of any length into names, phrases and single words. They cover every word, in order.

        >>> [segment.text for segment in kg.chunk("She moved to New York.")]
        ['She', 'moved', 'to', 'New York']
        """
        return about_message(text, clean, lambda message: list(self._interpreter.prose(message, method)))

    def disambiguate(
        self,
        text: str,
        term: str | None = None,
        *,
        method: UnderstandMethod = "combined",
        explain: bool = False,
        clean: bool = True,
    ) -> list[Segment]:
        """Find the known terms of a text of any length, each with the sense that it has in its sentence.

        With `term`, only the places where that term stands, even inside a longer one.

        >>> kg.disambiguate("He writes software in Python.", "python")[0].concept
        'programming language'
        """
        read = partial(self._interpreter.disambiguate, term=term, method=method, explain=explain)
        return about_message(text, clean, read)

    def mentions(
        self, text: str, names: bool = False, *, types: Sequence[str] | None = None, clean: bool = True
    ) -> "list[Mention]":
        """Find the names and terms in a text, and link them to entities. `names` keeps proper names only.

        With `types`, such as `["drug", "company"]`, find the mentions of those types, whether the store knows them
        or not. Each one's `concept` is then its type as given, and `score` the probability of its words and type.

        >>> [each.entity for each in kg.mentions("Albert Einstein lived in Switzerland.", names=True)]
        ['Albert Einstein', 'Switzerland']
        """
        from kgstore.query.understand.mentions.finder import mentions
        from kgstore.query.understand.mentions.typed import typed_mentions

        if types is not None:
            return typed_mentions(self.db, text, types, names, clean)
        return mentions(self.db, text, names, clean)

    def coref(
        self,
        text: str,
        mention: str | None = None,
        *,
        candidates: Sequence[str] = (),
        spacy_model: StrPath = SPACY_MODEL,
        clean: bool = True,
    ) -> "list[Coreference]":
        """Find what each pronoun and definite noun phrase (`the company`) refers back to. Experimental.

        `mention` asks about those words only, and `candidates` limits the antecedents. Write both as the text
        does. This loads spaCy. On pronouns that need reasoning, it is little better than chance.

        >>> kg.coref("The dog barked because it was hungry.")[0].antecedent.text
        'The dog'
        """
        from kgstore.api.parsing import parse_function
        from kgstore.query.experimental.coref import coreferences

        names = [candidates] if isinstance(candidates, str) else candidates
        parse = parse_function(spacy_model)
        return about_message(
            text, clean, lambda message: coreferences(self._preferences, message, parse, mention, names)
        )

    def triples(self, text: str, *, spacy_model: StrPath = SPACY_MODEL, clean: bool = True) -> "list[Triple]":
        """Find each clause's subject, verb and object, from spaCy. The store only adds concepts. Experimental.

        >>> [(each.subject.text, each.verb, each.object.text) for each in kg.triples("Cats eat fish.")]
        [('Cats', 'eat', 'fish')]
        """
        from kgstore.api.parsing import parse_function
        from kgstore.query.experimental.triples import triples

        parse = parse_function(spacy_model)
        return about_message(text, clean, lambda message: triples(self._preferences, message, parse))

    # Relatedness and vectors

    def relatedness(self, a: str, b: str, *, method: RelatednessMethod = "default") -> float:
        """Score how related two things are, 1 for the same. Each may be a key, a title, a term or any text.

        Args:
            method: `default` combines the others and gives 0 to 1. `crx` and `ccx` are cosines of embeddings,
                `esa` is Explicit Semantic Analysis, `wlm` is the Wikipedia link measure, and `taxonomy` is the
                overlap of the two things' concepts.

        >>> kg.relatedness("coffee", "tea") > kg.relatedness("coffee", "tractor")
        True
        """
        return relatedness(self.db, a, b, method)

    def similar(
        self,
        text: str,
        *,
        model: NeighbourModel = "default",
        top: int = 10,
        kind: NeighbourKind | None = None,
    ) -> list[Scored]:
        """Find the nearest neighbours of an entity, word or text.

        Args:
            model: `default` gives a name things of its kind, by their concepts, and is `crx` for anything else.
                `crx` (Concept Raw Context) gives what is used alike, `ccx` (Concept-Concept Context) gives things
                that go with it, and `encoder` gives words of similar meaning.
            kind: `word` or `entity`. Default: words for a word in lower case, else entities.

        >>> "cello" in [each.name for each in kg.similar("violin")]
        True
        """
        return similar(self.db, text, model, top, kind)

    def conceptualize(self, text: str, *, top: int = 10, clean: bool = True) -> list[Scored]:
        """Find the entities that a text is about: those whose own texts match it best (Explicit Semantic Analysis).

        >>> "Volcano" in [each.name for each in kg.conceptualize("a volcano erupts with lava and ash", top=30)]
        True
        """
        return conceptualize(self.db, cleaning.clean(text) if clean else text, top)

    def embed(
        self,
        texts: Texts,
        *,
        method: EmbedMethod = "words",
        dimensions: int | None = None,
        clean: bool = True,
    ) -> Floats:
        """Give a unit vector for each text, as rows of float32. A text with no known word gets NaN, and a warning.

        Args:
            method: `words` averages the text's word vectors. `crx` and `ccx` average the vectors of the entities
                that `conceptualize` finds, as in equation 8 of Shalaby and Zadrozny (2018).
            dimensions: The number of those entities. Default: 50.

        >>> kg.embed(["a cat", "a kitten"]).shape
        (2, 384)
        """
        messages = cleaning.clean_all(strings(texts)) if clean else strings(texts)
        return embed(self.db, list(messages), method, DENSE_BAG_SIZE if dimensions is None else dimensions)

    # SQL

    @cached_property
    def _sql_functions(self) -> "Functions":
        from kgstore.api.sql_functions import Functions

        return Functions(self.db, {})

    def sql(
        self,
        query: str,
        parameters: Parameters = None,
        *,
        tables: Mapping[str, Any] | None = None,
        frame: Literal["arrow", "pandas", "polars"] = "arrow",
    ) -> Any:
        """Run SQL on the store's views and macros, with the functions that `register` adds.

        Args:
            query: One statement or several. The result is that of the last.
            parameters: A list of values for `?`, or a mapping for `$name`.
            tables: Data frames or Arrow tables, by the names that the query calls them.
            frame: The type of the result: a `pyarrow.Table`, or a data frame of `pandas` or `polars`.

        >>> kg.sql("SELECT to_term(?) AS term", ["Apples"]).to_pylist()
        [{'term': 'apple'}]
        """
        from kgstore.api.sql import query_frame

        return query_frame(self.db, self._sql_functions, query, parameters, tables or {}, frame)

    def register(self, connection: Any, classifiers: Mapping[str, Classifier] | None = None) -> None:
        """Add `kg_classify`, `kg_understand`, `kg_search` and the other SQL functions to a DuckDB connection.

        They work while this store is open, and leave nothing in the connection's file.

        Args:
            connection: DuckDB's, or SQLAlchemy's to DuckDB. In the latter, a rollback removes the functions.
            classifiers: A mapping from name to classifier, for calls such as `kg_classify(text, 'name')`.

        >>> connection = duckdb.connect()
        >>> kg.register(connection)
        >>> connection.sql("SELECT kg_classify('A late goal', ['sports', 'business'])").fetchone()
        ('sports',)
        """
        from kgstore.api.sql_functions import Functions, duckdb_connection

        Functions(self.db, classifiers or {}).add_to(duckdb_connection(connection))

    # Other formats

    def export(
        self,
        path: StrPath,
        format: ExportFormat | None = None,
        *,
        view: str | None = None,
        model: VectorModel | None = None,
        top: int | None = None,
        credit: str | None = None,
    ) -> int:
        """Write the IsA network, a view, the vectors or a knowledge table. Gives the number of records.

        Args:
            format: `table` (Parquet, CSV and the others, by the extension), `graphml`, `skos`, `probase`,
                `word2vec`, `wikipedia2vec`, `synonyms` (for Solr) or `knowledge` (`.knowledge.parquet`).
                Default: what the extension says.
            view: For a table, the view to write. Default: `isa`. `glossary` is written as a table or as SKOS.
            model: For vectors, the model to write. Default: `crx`.
            top: For a knowledge table, how many of the best-known entities and terms it has. Default: 100,000.
                For the glossary, how many terms. Default: 200.
            credit: For a knowledge table, its authors and licence. Default: the licences of the store's sources.

        >>> kg.export("sources.csv", view="sources") == len(kg.info().sources)
        True
        """
        from kgstore.export.writing import export

        return export(self.db, user_path(path), format, view, model, top, credit)

    def keyed_vectors(self, model: VectorModel = "crx") -> "KeyedVectors":
        """Give the vectors as gensim's `KeyedVectors`: centred, of length one, and the most frequent first.

        Keys have underscores for spaces, and an entity's begins with `ENTITY/`, as in Wikipedia2Vec.

        >>> "violin" in kg.keyed_vectors()
        True
        """
        from kgstore.export.vectors import keyed_vectors

        return keyed_vectors(self.db, model)

    # The store itself

    def info(self) -> StoreInfo:
        """Describe the store's format, size, tables, sources and build record.

        >>> kg.info().counts["terms"] > 100_000
        True
        """
        return info(self.db)

    def warm(self) -> None:
        """Derive all of the store's arrays into the cache now, so that no question has to.

        >>> with kgstore.open("tickets.duckdb") as tickets:
        ...     tickets.warm()
        """
        from kgstore.api.warming import warm

        warm(self.db)

    def check(self) -> dict[str, int]:
        """Check the store's integrity. Gives each broken rule with its number of rows, or nothing if all is well.

        >>> with kgstore.open("tickets.duckdb") as tickets:
        ...     tickets.check()
        {}
        """
        from kgstore.store.invariants import violations

        return {rule: rows for rule, rows in violations(self.db).items() if rows}

    def diff(self, later: StrPath, *, top: int = 5) -> list[Change]:
        """List what the store `later` has added, removed or changed, with `top` examples of each kind of change.

        >>> kg.diff(kg.path)
        []
        """
        return diff(self.db.path, user_path(later), top)


def _named(store: StrPath | None) -> Path | None:
    if store is not None and not isinstance(store, str | os.PathLike):
        raise UsageError(f"A store is a path or a DuckDB connection, not {type(store).__name__}.")
    named = os.environ.get("KGSTORE_PATH") or None if store is None else store
    return None if named is None else user_path(named)


def locate(store: StrPath | None = None) -> Path:
    """The store that was named, else the one in KGSTORE_PATH, else the starter store."""
    return _named(store) or ensure_starter()


def open(store: StrPath | duckdb.DuckDBPyConnection | None = None) -> Store:
    """Open a store by its path, or through a DuckDB connection that has it open or attached.

    With no argument this is the store in KGSTORE_PATH, else the starter store, which is built on first use.
    """
    named = store if isinstance(store, duckdb.DuckDBPyConnection) else _named(store)
    return Store(begin_starter() if named is None else Database(named))


def migrate(store: StrPath | None = None) -> tuple[str, str]:
    """Convert a store from an earlier kgstore to the current format. Gives its format before and after."""
    from kgstore.store import migrate

    return migrate.migrate(locate(store).resolve())
