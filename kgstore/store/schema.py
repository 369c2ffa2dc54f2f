"""The tables of a store. Each has a comment and a sort order, and no key or index. A change needs a migration."""

from typing import Any

from sqlalchemy import (
    ARRAY,
    REAL,
    BigInteger,
    Boolean,
    Column,
    Double,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
)
from sqlalchemy.types import TypeEngine

metadata = MetaData()


def column(name: str, kind: type[TypeEngine[Any]] | TypeEngine[Any], comment: str) -> Column[Any]:
    return Column(name, kind, nullable=False, comment=comment)


def optional(name: str, kind: type[TypeEngine[Any]] | TypeEngine[Any], comment: str) -> Column[Any]:
    return Column(name, kind, nullable=True, comment=comment)


def table(name: str, comment: str, *columns: Column[Any], order: str) -> Table:
    """`order` is the look-up key. Sorted rows let DuckDB skip row groups, which an index would cost RAM for."""
    return Table(name, metadata, *columns, comment=comment, info={"order": order})


# What a store was made from, and how.

table(
    "kg_meta",
    "Facts about the store as a whole.",
    column("key", String, "build_id, built_at or kgstore_version."),
    column("value", String, "The value, as text."),
    order="key",
)
table(
    "kg_stage",
    "A record of each stage of the build that wrote this store.",
    column("position", Integer, "The order in which the stages ran."),
    column("name", String, "The stage."),
    column("key", String, "A digest of the stage's inputs and parameters."),
    column("parameters", String, "Its parameters, as JSON."),
    column("counts", String, "What it produced, as JSON."),
    column("versions", String, "The versions of kgstore and its libraries, as JSON."),
    column("seconds", Double, "Wall time."),
    column("cpu_seconds", Double, "CPU time of all processes on the building machine."),
    order="position",
)
table(
    "kg_source",
    "The files that went into this store, and into the stores that it extends.",
    column("digest", String, "A digest of the content, so that a file added twice counts once."),
    column("name", String, "The file or folder name."),
    column("format", String, "The format it was read as."),
    column("records", BigInteger, "Records read."),
    column("skipped", BigInteger, "Records that could not be read."),
    optional("licence", String, "The licence of its content, where the source states one."),
    order="name",
)
table(
    "kg_working",
    "What the build worked out on the way, so that an extension need not work it out again.",
    column("name", String, "What it is."),
    column("content", LargeBinary, "A Parquet file, whose columns may change in any release."),
    order="name",
)
table(
    "kg_document",
    "A digest of each document, so that one that comes again in a later source counts once.",
    column("digest", BigInteger, "A digest of the title and text."),
    order="digest",
)
table(
    "kg_correction",
    "The user's corrections. Rows added here take effect at the next build, and survive every build.",
    column("action", String, "add or block."),
    column("kind", String, "edge, alias, sense or term."),
    column("term", String, "The instance of an edge, the alias, or the term that has the sense."),
    column("target", String, "The concept of an edge, what an alias names, or a sense's concept or entity."),
    order="kind, term, target",
)


# The user's documents.

table(
    "kg_text",
    "The user's own documents. Articles and records are not among them.",
    column("number", Integer, "A dense number from 0. It may change in a later build; the id does not."),
    column("id", String, "The user's own id, or else one made from the content."),
    optional("title", String, "Its title or subject."),
    column("text", String, "Its body as it was given, without the title."),
    column("source", String, "The name of the file or folder that it came from."),
    column("entity_id", Integer, "The entity that stands for it. Documents of the same content share one."),
    column("digest", BigInteger, "Its content, as in kg_document."),
    optional("message", String, "Its body after cleaning. NULL where that is the same."),
    order="number",
)
table(
    "kg_mention",
    "The terms in the user's documents, and what each means there.",
    column("text_id", Integer, "The entity that stands for the document, as in kg_text."),
    column("start", Integer, "Its offset in code points, in the title, a newline and the body."),
    column("end", Integer, "The offset after it."),
    column("term", String, "The normalised term."),
    optional("entity_id", Integer, "The entity that it names, where that is known."),
    optional("sense_id", Integer, "Its sense, where that is known."),
    optional("score", Double, "The probability that this meaning is right."),
    order="text_id, start",
)
table(
    "kg_kind",
    "Everything that a mentioned sense is a kind of, at any distance.",
    column("sense_id", Integer, "A sense in kg_mention."),
    column("concept", String, "The normalised concept."),
    column("steps", Integer, "The fewest steps up to it; 0 for the sense's own term."),
    order="concept, sense_id",
)


# Terms, entities, and the names that tie them together.

table(
    "kg_entity",
    "One row per unambiguous thing.",
    column("id", Integer, "A dense number from 0. It may change in a rebuild; the key does not."),
    column("key", String, "A readable, stable key: a title, a synset name, or the user's own id."),
    column("name", String, "The name to show."),
    column(
        "kind",
        String,
        "article, target (linked to, with no text), synset, record, text (a document) or field (a term of documents).",
    ),
    optional("external_id", String, "The id that came with the data."),
    optional("pos", String, "For a synset: n, v, a or r."),
    optional("description", String, "The opening of its text."),
    column("words", Integer, "The length of its text."),
    column("proper", Boolean, "Whether its name is written with a capital in mid-sentence."),
    optional("signature", String, "Its most telling word stems, which the linker looks for near a mention."),
    order="id",
)
table(
    "kg_entity_key",
    "Every key that leads to an entity, its own among them.",
    column("key", String, "A title, redirect, synset name or external id."),
    column("entity_id", Integer, "The entity."),
    order="key",
)
table(
    "kg_alias",
    "The raw evidence that a phrase names an entity.",
    column("term", String, "The phrase, normalised."),
    column("entity_id", Integer, "The entity."),
    column(
        "source",
        String,
        "title, redirect, anchor, disambiguation, short, lemma, record, user, "
        "field (the user's documents) or sitelinks.",
    ),
    column("display", String, "The phrase as that source most often writes it."),
    column("count", Double, "How often the source uses it for this entity."),
    order="term",
)
table(
    "kg_meaning",
    "The entities that a term can name, from all the evidence.",
    column("term", String, "The normalised term."),
    column("entity_id", Integer, "The entity."),
    column("prior", Double, "P(entity | term). Sums to one for a term."),
    column("proper", Boolean, "Whether the term takes a capital in this meaning."),
    column("mentions", BigInteger, "Mentions of the term that were linked to this entity."),
    order="term, prior DESC",
)
table(
    "kg_phrase",
    "How often each known phrase occurs in the texts, whatever it means there.",
    column("term", String, "The normalised phrase."),
    column("display", String, "How it is written."),
    column("count", BigInteger, "Its mentions."),
    column("lower", BigInteger, "Documents that have it without a capital."),
    column("upper", BigInteger, "Documents that have it with a capital, in mid-sentence."),
    column(
        "discovered", Boolean, "Whether it was found in the user's documents, rather than named by a source."
    ),
    order="term",
)
table(
    "kg_term",
    "Every term: names of entities, both ends of IsA edges, and discovered phrases.",
    column("term", String, "The normalised phrase, which other tables use as the key."),
    column("display", String, "The form to show."),
    column("count", BigInteger, "Its mentions in the texts."),
    order="term",
)
table(
    "kg_form",
    "Other spellings of terms. A look-up tries a form as typed, then in lower case, then kg_term.",
    column("form", String, "A plural, a punctuated spelling, or a spelling whose capitals matter."),
    column("term", String, "The term that it means."),
    order="form",
)
table(
    "kg_word",
    "Every word of the texts.",
    column("word", String, "The folded word."),
    column("stem", String, "Its Snowball stem."),
    column("count", BigInteger, "Its occurrences."),
    column("lower", BigInteger, "Occurrences in mid-sentence without a capital."),
    column("upper", BigInteger, "Occurrences in mid-sentence with a capital."),
    column("noun", Double, "Its weight as a noun in WordNet: tagged uses, plus a little per meaning."),
    column("verb", Double, "The same as a verb."),
    column("modifier", Double, "The same as an adjective or adverb."),
    order="word",
)
table(
    "kg_link",
    "Which entity's text refers to which entity.",
    column("target_id", Integer, "The entity referred to."),
    column("source_id", Integer, "The entity whose text refers to it."),
    column(
        "explicit", Boolean, "True for an editor's link or a pointer, false for a mention that was found."
    ),
    order="target_id, source_id",
)
table(
    "kg_cell",
    "The cells of a catalogue that a filter can test. A later row with the same id replaces them.",
    column("product", String, "The key of the row's record."),
    column("header", String, "The column, as the catalogue spells it."),
    column("role", String, "id, name, category, facet or price."),
    column("content", String, "The cell as it is written, or one item of a list."),
    column("is_item", Boolean, "Whether the cell is a list."),
    optional("value", String, "The key of a category or facet's value that it gives."),
    order="product, header, role, content, value",
)
table(
    "kg_citation",
    "How many texts refer to an entity, among those that the store knows only from a knowledge table.",
    column("entity_id", Integer, "The entity referred to."),
    column("texts", Integer, "The texts that refer to it."),
    column("links", Integer, "Those of them that have an editor's link to it."),
    order="entity_id",
)


# The ESA index and the embeddings.

_VECTOR = "The vector over its scale. A build writes whole numbers, which take little space."
_SCALE = "What the vector is to be multiplied by. NULL is 1."

table(
    "kg_stem",
    "The vocabulary of the ESA index.",
    column("id", Integer, "A dense number from 0."),
    column("stem", String, "A Snowball stem."),
    column("documents", Integer, "The number of entities whose text has it."),
    order="id",
)
table(
    "kg_posting",
    "The ESA index: for each stem, the entities whose text it matters most to.",
    column("stem_id", Integer, "The stem."),
    column("entity_id", Integer, "The entity."),
    column("weight", REAL, "TF-IDF, normalised for the length of the text."),
    order="stem_id, entity_id",
)
table(
    "kg_word_vector",
    "Embeddings of words.",
    column("model", String, "crx, or encoder for vectors distilled from a sentence encoder."),
    column("word", String, "The folded word."),
    column("vector", ARRAY(REAL), _VECTOR),
    optional("scale", REAL, _SCALE),
    order="model, word",
)
table(
    "kg_encoder_file",
    "The files of the sentence encoder, which embeds labels with no network.",
    column("name", String, "Its path in the encoder's folder."),
    column("content", LargeBinary, "Its bytes."),
    order="name",
)
table(
    "kg_piece_vector",
    "Embeddings of the pieces of words, for words that the store lacks.",
    column("id", Integer, "The tokenizer's number for the piece."),
    column("vector", ARRAY(REAL), "The direction of the encoder's vector for it alone."),
    order="id",
)
table(
    "kg_entity_vector",
    "Embeddings of entities.",
    column("model", String, "crx (in one space with the words) or ccx (from entity contexts alone)."),
    column("entity_id", Integer, "The entity."),
    column("count", Integer, "The occurrences that it was trained on."),
    column("vector", ARRAY(REAL), _VECTOR),
    optional("scale", REAL, _SCALE),
    order="model, entity_id",
)


# IsA edges and senses.

table(
    "kg_backbone",
    "The everyday concepts that are known to be right, and that the rest of the network hangs on.",
    column("concept", String, "The normalised concept."),
    column("entity_id", Integer, "The entity that it names."),
    column("parents", ARRAY(String), "The concepts right above it."),
    optional(
        "kind", String, "Its top kind. Top kinds exclude each other, and a few concepts cut across them."
    ),
    order="concept",
)
table(
    "kg_lexicon",
    "The senses of the commonest words and phrases, as a curated table gives them.",
    column("term", String, "The normalised term."),
    column("display", String, "How it is written in this sense."),
    column("noun", Double, "The share of the term's uses in which it is a noun or a name."),
    column("share", Double, "The share of those that have this sense. 0 for a word that has none."),
    optional("same", String, "The backbone concept that this sense is, if any."),
    column("concepts", ARRAY(String), "What it is a kind of, the best answer first."),
    optional("entity_id", Integer, "Its synset or article, if it has one."),
    order="term, share DESC, display, concepts, same",
)
table(
    "kg_verb_lexicon",
    "What everyday verbs take, as a curated table gives it.",
    column("verb", String, "The verb phrase."),
    column("role", String, "subject or object."),
    column("concepts", ARRAY(String), "The normalised concepts, the likeliest first."),
    order="verb, role",
)
table(
    "kg_evidence",
    "What the sources say is a what, as they say it and with their own counts.",
    column("instance", String, "The narrower term."),
    column("concept", String, "The broader term, with its modifiers."),
    optional("instance_entity_id", Integer, "The entity that the instance names here, where that is known."),
    optional("concept_entity_id", Integer, "The entity that the concept names here, where that is known."),
    column(
        "source",
        String,
        "text, wordnet, backbone, lexicon, names, records, corrections, or the name of an imported file.",
    ),
    column(
        "pattern",
        String,
        "From text: definition, qualifier, category, is a, apposition, such as, including, especially, like, "
        "and other, named, usage, head word or neighbours. Otherwise: parent, labelled, record, imported or added.",
    ),
    column("trusted", Boolean, "Whether it is the user's own word, which outranks the rest."),
    column("count", Double, "How often the source says so."),
    optional("example", String, "A sentence, title or category that says so."),
    order="instance, concept",
)
table(
    "kg_isa",
    "The IsA network: one row per instance and concept, from all the evidence.",
    column("instance", String, "The narrower term."),
    column("concept", String, "The broader term."),
    optional("instance_entity_id", Integer, "The entity that the instance mostly names in this edge."),
    optional("concept_entity_id", Integer, "The entity that the concept mostly names in this edge."),
    column("weight", Double, "n(instance, concept): the counts of all sources, on one scale."),
    column("wordnet_weight", Double, "The part of the weight that comes from WordNet."),
    column("support", Double, "How many plain statements in text the evidence is worth, whatever the fame."),
    column("trusted", Boolean, "Whether the user's own taxonomy, catalogue or corrections have the edge."),
    column("p_concept", Double, "P(concept | instance). Sums to one for an instance."),
    column("p_instance", Double, "P(instance | concept). Sums to one for a concept."),
    optional("truth", Double, "How surely the edge holds of the sense that it is about, from 0 to 1."),
    optional("usual", Double, "That sense's prior over the prior of the instance's first sense."),
    order="instance, weight DESC, concept",
)
table(
    "kg_ancestor",
    "Everything above each concept. A path from a term is one edge of kg_isa, and then one row of this.",
    column("concept", String, "The normalised concept."),
    optional(
        "concept_entity_id", Integer, "The entity that it names. The row holds for all names of that entity."
    ),
    column("ancestor", String, "A concept above it."),
    optional("ancestor_entity_id", Integer, "The entity that the ancestor names."),
    column("steps", Integer, "How far above."),
    column(
        "score", Double, "How sure the path is. 0 where a correction blocks it, for all meanings of the term."
    ),
    column("wordnet", Boolean, "Whether the path uses a pointer of WordNet."),
    optional("via", String, "The concepts in between, joined by ' > '."),
    order="concept_entity_id, concept, steps, ancestor, ancestor_entity_id",
)
table(
    "kg_conflict",
    "Statements that made no edge, because they contradict the top kind of every sense of their instance.",
    column("instance", String, "The narrower term."),
    column("concept", String, "The broader term."),
    order="instance, concept",
)
table(
    "kg_sense",
    "The senses of each term that has a concept: one per cluster of its concepts.",
    column("id", Integer, "A dense number from 0, by term and then by falling prior."),
    column("key", String, "A readable, stable key: the term, a slash and the concept, as in apple/fruit."),
    column("term", String, "The term."),
    column("concept", String, "The cluster's representative. No two senses of a term share one."),
    column("prior", Double, "P(sense | term). Sums to one for a term."),
    optional("entity_id", Integer, "The likeliest entity of the sense, where it has one."),
    column("trusted", Boolean, "Whether it comes from the user's own taxonomy, catalogue or corrections."),
    order="id",
)
table(
    "kg_sense_concept",
    "The concepts of each sense: the members of its cluster, and what those are in turn.",
    column("sense_id", Integer, "The sense."),
    column("concept", String, "The concept. The sense's representative is always among them."),
    optional("concept_entity_id", Integer, "The entity that the concept names here, where that is known."),
    column("weight", Double, "How well the concept fits the sense: above 0, and 1 for the best."),
    column("depth", Integer, "0 for a member; 1 or more for a synonym or an ancestor of members."),
    order="sense_id, weight DESC, concept",
)
table(
    "kg_sense_entity",
    "Which sense a term has when it names an entity. Like entities share a sense: all films of one title.",
    column("sense_id", Integer, "The sense."),
    column("entity_id", Integer, "An entity that the sense's term names."),
    column("share", Double, "P(entity | sense)."),
    order="sense_id, share DESC, entity_id",
)


# Co-occurrence of terms, senses and concepts.

_ROLE = "np (in one sentence), subject or object (of a verb phrase), or pp (object of a preposition)."
_PHRASE = "The noun phrase (a term), verb phrase or preposition."
_REFERENT = "The key of the sense's entity, so that all its names share one context; else the sense's key."
_TOGETHER = "For each phrase, how often they were seen together."


def contexts(name: str, comment: str, owner: Column[Any], counts: str) -> Table:
    return table(
        f"{name}_packed",
        f"{comment} The view {name} unpacks it.",
        owner,
        column("role", String, _ROLE),
        column(
            "phrases",
            String,
            "The noun phrases (terms), verb phrases or prepositions, one a line, the likeliest first.",
        ),
        column("counts", ARRAY(Integer), counts),
        optional(
            "probabilities",
            ARRAY(REAL),
            "P(phrase | owner, role) of each. NULL where they are the counts over their sum.",
        ),
        order=f"{owner.name}, role",
    )


table(
    "kg_context_phrase",
    "The vocabulary of each role, which is also the background that contexts are compared with.",
    column("role", String, _ROLE),
    column("phrase", String, _PHRASE),
    column("count", BigInteger, "Its co-occurrences with any term."),
    order="role, phrase",
)
contexts(
    "kg_term_context",
    "Plain co-occurrence (TC): the contexts of a term, whatever it means.",
    column("term", String, "The normalised term."),
    _TOGETHER,
)
contexts(
    "kg_instance_context",
    "Instance representations (IR): the contexts of one sense.",
    column("referent", String, _REFERENT),
    _TOGETHER,
)
contexts(
    "kg_concept_context",
    "Concept representations (CR): the contexts of a concept's instances, weighted by typicality.",
    column("concept", String, "The normalised concept."),
    "For each phrase, the instances seen with it. The concept's own name counts for up to three.",
)
table(
    "kg_verb_concept",
    "Verb concept representations (VR): the concepts that a verb phrase takes.",
    column("verb", String, "The verb phrase: a lemma, with its particle or preposition."),
    column("role", String, "subject or object."),
    column("concept", String, "The normalised concept."),
    column("instances", Integer, "As in kg_concept_context."),
    column("probability", REAL, "P(concept | verb, role). Sums to one for a verb and role."),
    column("lift", REAL, "The probability over P(concept | role)."),
    order="verb, role, probability DESC, concept",
)
table(
    "kg_verb_form",
    "The forms in which the parser saw each verb.",
    column("form", String, "The folded word."),
    column("verb", String, "Its lemma."),
    column("count", BigInteger, "Its occurrences in parsed sentences."),
    order="form, verb",
)
table(
    "kg_ngram",
    "Runs of two or three content words: evidence for segments that no source names.",
    column("phrase", String, "The folded words."),
    column("count", BigInteger, "Its occurrences in the texts."),
    column("capitalised", BigInteger, "Those in which every word has a capital."),
    column("queries", BigInteger, "Its weight in query logs, whose single words are listed too."),
    order="phrase",
)
table(
    "kg_labelled",
    "How the mentions behind kg_instance_context got their sense.",
    column("term", String, "The normalised term."),
    column("referent", String, _REFERENT),
    column("how", String, "link, own, repeat, alias, context, rule, sole, or query for a query log."),
    column("mentions", BigInteger, "The mentions labelled that way."),
    order="term, referent, how",
)
