"""The SQL behind `Inventory`: from senses and meanings to the candidates of each written form."""

from collections.abc import Sequence
from dataclasses import dataclass

from kgstore.model.associations import sql_digest
from kgstore.model.catalogue import FACET_VALUES
from kgstore.store.sql import DEFINING
from kgstore.text.matcher import MAX_OWN_WORDS


@dataclass(frozen=True)
class InventorySettings:
    candidates: int = 14  # of one form; each adds to the time of every query that has it
    entities_per_sense: int = 4  # the seventh film of one title is never the answer
    anchored: float = 0.5  # the prior of an entity with all of a term's links, if not among its meanings
    name_in_plural: float = 0.05  # `jaguars` is seldom the cars
    plural_as_verb: float = 0.5  # the power that turns a word's share of uses as a noun into its plural's
    often_name: float = 0.3  # the share of a function word's uses that are names, as with `us` and `may`
    # Senses that a query log shows outweigh the texts' prior once they have this much weight there.
    log_half_trust: float = 20.0
    general_beside_own: float = 1e-9  # no context outweighs the user's own sense of a term


SETTINGS = InventorySettings()
SEPARATOR = "\x1f"

# A store of an earlier format has no curated tables.
NO_CURATED_TABLES = """
    CREATE TEMP TABLE kg_backbone (concept VARCHAR, kind VARCHAR);
    CREATE TEMP TABLE kg_lexicon (term VARCHAR, display VARCHAR, noun DOUBLE, share DOUBLE, concepts VARCHAR[],
                                  entity_id INTEGER);
    CREATE TEMP TABLE kg_ancestor (concept VARCHAR, ancestor VARCHAR, score DOUBLE);
    CREATE TEMP TABLE kg_citation (entity_id INTEGER, texts INTEGER)
"""

# One row for each entity of each sense, each sense without an entity, and each entity without a sense.
# Needs `corrected(term)`: where the user blocked something, only the senses that are left count.
MEANINGS = f"""
    CREATE TEMP TABLE meaning AS
    WITH anchored AS (
        -- The linker passes over what a common word is seldom linked to. Here the context can speak for it.
        SELECT term, entity_id, false AS proper,
               {SETTINGS.anchored} * count / (sum(count) OVER (PARTITION BY term) + 3) AS prior
        FROM kg_alias WHERE source = 'anchor' AND display = lower(display) AND term IN (SELECT term FROM kg_meaning)
        QUALIFY count >= 2 AND prior >= {SETTINGS.anchored} / 10
    ), named AS MATERIALIZED (
        SELECT term, entity_id, proper, prior FROM kg_meaning
        UNION ALL FROM anchored ANTI JOIN kg_meaning USING (term, entity_id)
    ), untyped AS MATERIALIZED (
        SELECT term, entity_id, prior FROM named
        ANTI JOIN (SELECT term, e.entity_id FROM kg_sense JOIN kg_sense_entity e ON sense_id = id)
        USING (term, entity_id)
        WHERE term NOT IN (FROM corrected)
    ), borrowed AS (
        -- A rare meaning of a term has no sense of its own, but the entity has one under its full name.
        SELECT e.entity_id, arg_max(struct_pack(key, concept), (prior * share, key)) AS best
        FROM kg_sense JOIN kg_sense_entity e ON sense_id = id SEMI JOIN untyped ON untyped.entity_id = e.entity_id
        GROUP BY e.entity_id
    ), stated AS (
        -- Failing that, it has the most usual of the concepts that its title or text gives it.
        SELECT instance_entity_id AS entity_id, arg_max(concept, (senses, concept)) AS concept
        FROM (SELECT instance_entity_id, unnest([concept, string_split(concept, ' ')[-1]]) AS concept FROM kg_evidence
              WHERE pattern IN {(*DEFINING, "parent", "record")}
                AND instance_entity_id IN (SELECT entity_id FROM untyped)
                AND instance NOT IN (FROM corrected))
        JOIN (SELECT concept, count(*) AS senses FROM kg_sense GROUP BY concept) USING (concept) GROUP BY 1
    ), listed AS (
        SELECT term, key AS sense, concept, e.entity_id, trusted,
               s.prior * coalesce(share, 1) * greatest(1 - coalesce(rest, 0), 0.1) AS prior
        FROM kg_sense s LEFT JOIN kg_sense_entity e ON sense_id = id
        LEFT JOIN (SELECT term, sum(prior) AS rest FROM untyped GROUP BY term) USING (term)
        QUALIFY row_number() OVER (PARTITION BY id ORDER BY share DESC, e.entity_id) <= {SETTINGS.entities_per_sense}
        UNION ALL SELECT term, best.key, coalesce(best.concept, stated.concept), entity_id, false, prior
                  FROM untyped LEFT JOIN borrowed USING (entity_id) LEFT JOIN stated USING (entity_id)
        UNION ALL SELECT term, NULL, NULL, NULL, discovered, 1 FROM kg_phrase
                  ANTI JOIN untyped USING (term) ANTI JOIN kg_sense USING (term) WHERE discovered
        UNION ALL SELECT term, NULL, NULL, NULL, false, 1 FROM kg_term
                  ANTI JOIN (FROM kg_phrase WHERE discovered) USING (term)
                  ANTI JOIN untyped USING (term) ANTI JOIN kg_sense USING (term)
    ), curated AS (
        SELECT term, entity_id, if(entity_id IS NULL, concepts[1], NULL) AS concept,
               arg_max(display <> lower(display), share) AS proper
        FROM kg_lexicon WHERE share > 0 GROUP BY ALL
    ), described AS (
        SELECT listed.* EXCLUDE (trusted), coalesce(e.key, sense) AS referent, e.key AS entity, e.name, e.external_id,
               coalesce(e.kind = 'record', false) OR (trusted AND sense IS NOT NULL) AS own,
               coalesce(bare.proper, m.proper, t.display <> lower(t.display), false) AS proper,
               tied.term IS NOT NULL OR bare.term IS NOT NULL AS is_listed, e.kind AS entity_kind, b.kind AS top,
               coalesce(texts, 0) AS texts,
               listed.concept IN (SELECT concept FROM kg_ancestor WHERE ancestor = 'creative work') AS is_work
        FROM listed LEFT JOIN kg_entity e ON e.id = listed.entity_id LEFT JOIN named m USING (term, entity_id)
        LEFT JOIN kg_term t USING (term) LEFT JOIN kg_backbone b USING (concept)
        LEFT JOIN (SELECT term, entity_id, true FROM curated) tied USING (term, entity_id)
        LEFT JOIN curated bare USING (term, concept)
        LEFT JOIN (SELECT entity_id, sum(texts) AS texts FROM (
                       SELECT entity_id, texts FROM kg_citation UNION ALL SELECT target_id, 1 FROM kg_link)
                   GROUP BY entity_id) USING (entity_id)
        -- A brand or another facet's value is meant only where the catalogue's evidence says so.
        WHERE len(string_split(term, ' ')) <= {MAX_OWN_WORDS}
          AND coalesce(listed.entity_id, -1) NOT IN (SELECT id FROM ({FACET_VALUES}))
    )
    SELECT described.* REPLACE (
               greatest(prior, 1e-8) * {SETTINGS.log_half_trust} + coalesce(mentions, 0) AS prior)
    FROM described LEFT JOIN (FROM kg_labelled WHERE how = 'query') USING (term, referent);

    CREATE OR REPLACE TEMP TABLE meaning AS
    SELECT * REPLACE (prior / sum(prior) OVER (PARTITION BY term) AS prior) FROM meaning
"""

# Needs `plural_form(form, term)` and `function_word(word)`.
WORDS = f"""
    CREATE TEMP TABLE in_names AS
    SELECT word, count(*) FILTER (proper AND place < size) AS name_opens,
           count(*) FILTER (proper AND place > 1) AS name_closes,
           count(*) FILTER (NOT proper AND place < size) AS noun_opens,
           count(*) FILTER (NOT proper AND place > 1) AS noun_closes, bool_or(own) AS own,
           count(*) FILTER (following = 'of') AS before_of
    FROM (SELECT unnest(words) AS word, unnest(words[2:]) AS following, generate_subscripts(words, 1) AS place,
                 len(words) AS size, proper, own
          FROM (SELECT string_split(term, ' ') AS words, bool_and(proper) AS proper, bool_or(own) AS own
                FROM meaning GROUP BY term))
    GROUP BY word;

    CREATE TEMP TABLE shares AS
    SELECT term AS word, sum(prior) FILTER (concept = 'given name') AS given, sum(prior) FILTER (proper) AS as_name,
           sum(prior) FILTER (concept = 'surname' OR (proper AND top = 'person')) AS surname,
           sum(prior) FILTER (proper AND top = 'place') AS place, sum(prior) FILTER ((NOT proper AND top = 'person')
               OR concept = 'title')
               AS role,
           sum(prior) FILTER (NOT proper AND top IN ('place', 'group')) AS named_kind
    FROM meaning WHERE NOT contains(term, ' ') GROUP BY term;

    CREATE TEMP TABLE word AS
    WITH verb AS (SELECT form AS word, arg_max(verb, (count, verb)) AS lemma, sum(count) AS parsed
                  FROM kg_verb_form GROUP BY form),
    pair AS MATERIALIZED (
        SELECT string_split(phrase, ' ') AS words, count FROM kg_ngram WHERE len(words) = 2),
    sampled AS (
        -- The share of a word's uses that were parsed, judging by words that are only ever verbs.
        SELECT coalesce(median(parsed / count), 1) AS rate FROM verb JOIN kg_word USING (word)
        WHERE noun + modifier = 0 AND parsed >= 5 AND word NOT LIKE '%s'),
    listed AS (
        SELECT word FROM kg_word UNION SELECT word FROM in_names UNION FROM function_word
        UNION SELECT form FROM plural_form WHERE form NOT LIKE '% %' UNION SELECT unnest(words) FROM pair),
    tagged AS (
        SELECT word, coalesce(w.count, 0) AS count, coalesce(w.lower, 0) AS lower, coalesce(w.upper, 0) AS upper,
               coalesce(verb.lemma, if(w.verb > 0, word, NULL), if(one.verb > 0, one.word, NULL)) AS lemma,
               coalesce(w.noun, 0) + coalesce(one.noun, 0) AS noun,
               -- WordNet counts lemmas, and each inflected form has about a third of its verb's uses.
               greatest(w.verb, one.verb / 3, if(verb.lemma <> word, root.verb / 3, NULL),
                        least(coalesce(parsed, 0), 3) / 4, 0) AS verb,
               coalesce(w.modifier, 0) AS modifier, p.term IS NOT NULL AS is_plural, p.term AS singular,
               coalesce(parsed, 0) AS parsed, coalesce(w.count, 0) * (FROM sampled) AS expected
        FROM listed LEFT JOIN kg_word w USING (word) LEFT JOIN verb USING (word)
        LEFT JOIN kg_word root ON root.word = verb.lemma
        LEFT JOIN (SELECT form AS word, min(term) AS term FROM plural_form WHERE common GROUP BY form) p USING (word)
        LEFT JOIN kg_word one ON one.word = p.term)
    SELECT row_number() OVER (ORDER BY word)::INTEGER AS number, tagged.*, in_names.* EXCLUDE (word),
           shares.* EXCLUDE (word), coalesce(singular, word) IN (SELECT concept FROM kg_backbone) AS is_concept,
           opens, closes, t.count AS alone, word IN (FROM function_word) AS is_function,
           word IN (FROM function_word) AND coalesce(as_noun, 0) >= {SETTINGS.often_name} AS is_often_name,
           coalesce(0.995 * (1 - as_noun), (lower + 1) / (lower + upper + 1) * least(0.99,
               (modifier / (noun + verb + modifier + 0.1))
               -- WordNet's few tagged uses are a prior for the share of verbs that the parser saw.
               + (parsed + 10 * verb / (noun + verb + modifier + 0.1)) / (greatest(expected, parsed) + 10))) AS plain
    FROM tagged LEFT JOIN in_names USING (word) LEFT JOIN shares USING (word)
    LEFT JOIN (
        -- A word with an -s is a verb less often than its stem, which is also the infinitive and the imperative.
        SELECT word, arg_min(if(term = word, l.noun, l.noun ** {SETTINGS.plural_as_verb}), term <> word) AS as_noun
        FROM (SELECT word, unnest([word, singular]) AS term FROM tagged) JOIN kg_lexicon l USING (term)
        GROUP BY word) USING (word)
    LEFT JOIN kg_term t ON t.term = tagged.word
    LEFT JOIN (SELECT words[1] AS word, sum(count) AS opens FROM pair GROUP BY 1) USING (word)
    LEFT JOIN (SELECT words[2] AS word, sum(count) AS closes FROM pair GROUP BY 1) USING (word)
"""

# What `segmentation` knows of a word.
WORD_FEATURES = {
    "bias": "1",
    "unseen": "count = 0",
    "frequency": "ln(1 + count) / 5",
    "capitalised": "(upper + 0.7) / (upper + lower + 1)",
    "noun": "noun / (noun + verb + modifier + 0.1)",
    "verb": "verb / (noun + verb + modifier + 0.1)",
    "modifier": "modifier / (noun + verb + modifier + 0.1)",
    "plural": "is_plural",
    "opens names": "ln(1 + coalesce(name_opens, 0)) / 3",
    "closes names": "ln(1 + coalesce(name_closes, 0)) / 3",
    "opens nouns": "ln(1 + coalesce(noun_opens, 0)) / 3",
    "closes nouns": "ln(1 + coalesce(noun_closes, 0)) / 3",
    "before of": "ln(1 + coalesce(before_of, 0)) / 3",
    "opens pairs": "least(1, coalesce(opens, 0) / (count + 2))",
    "closes pairs": "least(1, coalesce(closes, 0) / (count + 2))",
    "alone": "least(1, coalesce(alone, 0) / (count + 2))",
    "short": "length(word) <= 2",
    "digits": "regexp_matches(word, '[0-9]')",
    "name": "coalesce(as_name, 0)",
    "given name": "sqrt(coalesce(given, 0))",
    "surname": "sqrt(coalesce(surname, 0))",
    "place": "coalesce(place, 0)",
    "role": "coalesce(role, 0)",
    "place or group": "coalesce(named_kind, 0)",
    "concept": "is_concept",
    "no term": "alone IS NULL AND NOT is_plural AND verb + modifier = 0",
}

# Needs `aliased(form, term)`: the user's aliases.
CANDIDATES = f"""
    CREATE TEMP TABLE candidate AS
    WITH symbol AS MATERIALIZED (
        -- An ontology's name in capitals that is also an ordinary word, as the gene WAS is. Its form is in capitals.
        SELECT DISTINCT term, entity_id FROM kg_alias JOIN kg_entity e ON e.id = entity_id
        WHERE source = 'record' AND regexp_full_match(display, '[A-Z][A-Z]+') AND external_id IS NOT NULL
          AND entity_id IN (SELECT instance_entity_id FROM kg_evidence WHERE pattern = 'parent')
          AND (term IN (SELECT word FROM word WHERE is_function OR lower > upper OR verb + modifier > 0)
               OR term IN (SELECT term FROM meaning WHERE NOT proper AND NOT own AND entity_id IS NOT NULL))
    ), folded AS (
        FROM meaning ANTI JOIN symbol USING (term, entity_id)
    ), written AS (
        -- A form that is both a term and a plural (`glasses`) is shared out by how often it was the term.
        SELECT term AS form, meaning.*, coalesce(own_share, 1) AS share
        FROM folded meaning LEFT JOIN (
            SELECT DISTINCT form AS term,
                   -- The lexicon lists a plural that has senses of its own.
                   CASE WHEN form IN (SELECT term FROM kg_lexicon WHERE share > 0) THEN 0.9
                        WHEN plural_form.term IN (SELECT term FROM kg_lexicon) THEN 0.002
                        ELSE least(0.9, greatest(0.05, t.count / (coalesce(w.count, 2 * t.count) + 1))) END AS own_share
            FROM plural_form JOIN kg_term t ON t.term = form LEFT JOIN kg_word w ON w.word = form
            WHERE common) USING (term)
        UNION ALL
        SELECT form, meaning.*,
               if(proper AND NOT own, {SETTINGS.name_in_plural}, 1) * if(form IN (SELECT term FROM meaning), 0.5, 1)
        FROM folded meaning JOIN plural_form USING (term)
        UNION ALL
        SELECT singular, meaning.*, 1 FROM meaning JOIN singular_form USING (term) WHERE own
        UNION ALL
        SELECT upper(term), meaning.*, 1 FROM meaning SEMI JOIN symbol USING (term, entity_id)
        UNION ALL
        -- An alias of an entity is a term itself. One of a mere term is a form of it.
        SELECT form, meaning.* REPLACE (true AS own), 1
        FROM meaning JOIN (FROM kg_form SEMI JOIN aliased USING (form, term)) USING (term)
        WHERE NOT regexp_matches(coalesce(concept, ''), '^units? of ')  -- those are read as part of a quantity
    ), weighed AS (
        SELECT *, prior * share * if(bool_or(own) OVER (PARTITION BY form) AND NOT own,
                                     {SETTINGS.general_beside_own}, 1) AS weight
        FROM written
        QUALIFY row_number() OVER (PARTITION BY form, referent, concept ORDER BY prior * share DESC, term) = 1
    ), kept AS (
        SELECT *, row_number() OVER (
                      PARTITION BY form ORDER BY weight * if(concept IS NULL, 0.2, 1) DESC, referent, term) AS place
        FROM weighed QUALIFY place <= {SETTINGS.candidates}
    ), nouns AS MATERIALIZED (
        SELECT form, place, term, 'term' AS kind, concept, sense, referent, entity_id, entity, name, external_id,
               own, proper, is_listed, entity_kind, texts, is_work, weight / sum(weight) OVER (PARTITION BY form)
                   AS probability,
               ln(weight / max(weight) OVER (PARTITION BY form)) AS fit,
               bool_or(is_listed) OVER (PARTITION BY form) AS in_lexicon
        FROM kept
    )
    SELECT row_number() OVER (ORDER BY form, place)::INTEGER AS number, * FROM (
        FROM nouns UNION ALL BY NAME
        SELECT word AS form, 0 AS place, if(is_function, word, coalesce(lemma, word)) AS term,
               CASE WHEN is_function THEN 'function' WHEN verb > modifier THEN 'verb' ELSE 'modifier' END AS kind,
               CASE WHEN is_often_name THEN -1 WHEN is_function OR word NOT IN (SELECT form FROM nouns) THEN 0
                    ELSE ln((plain + 0.01) / (1.01 - plain)) END AS fit
        FROM word WHERE is_function OR (plain > 0.1 AND word NOT IN (SELECT form FROM nouns WHERE own))
                     OR (verb + modifier > 0 AND word NOT IN (SELECT form FROM nouns)))
"""

CANDIDATE_ROWS = "candidate LEFT JOIN entity_row USING (entity_id) LEFT JOIN concept_row USING (concept)"
_OWN_TERM = "if(kind = 'term', term, NULL)"
# Rows and columns of `Associations`, and rows of `Directions`.
CANDIDATE_KEYS = {
    "ir": sql_digest("'ir'", "referent"),
    "cr": sql_digest("'cr'", "concept"),
    "tc_concept": sql_digest("'tc'", "concept"),
    "tc_term": sql_digest("'tc'", _OWN_TERM),
    "concept_column": sql_digest("'np'", "concept"),
    "term_column": sql_digest("'np'", _OWN_TERM),
    "title_column": sql_digest(
        "'np'", "nullif(lower(regexp_extract(name, '(?:, | \\()(?:\\d+ )?([^(),]+)\\)?$', 1)), '')"
    ),
    "entity_vector": "coalesce(entity_row.row, concept_row.row, 0)",
    "concept_vector": "coalesce(concept_row.row, entity_row.row, 0)",
}
_NAME = "coalesce(proper AND NOT own, false)"
CANDIDATE_TRAITS = {
    "prior": "if(kind = 'term', fit, 0)",
    "plain_odds": "if(kind = 'term', 0, fit)",
    "is_noun": "kind = 'term'",
    "probability": "coalesce(probability, 0)",
    "proper": _NAME,
    "untyped": "kind = 'term' AND concept IS NULL",
    "listed": "coalesce(is_listed, false)",
    "remote": "if(kind = 'term', least(fit + 4, 0), 0)",
    "first": "kind = 'term' AND fit = 0",
    "lexicon_first": "kind = 'term' AND fit = 0 AND in_lexicon",
    "lexicon_prior": "if(kind = 'term' AND in_lexicon, fit, 0)",
    "lexicon_name": f"{_NAME} AND coalesce(in_lexicon, false)",
    "work": f"{_NAME} AND coalesce(is_work, false)",
    "fame": f"if({_NAME}, round(ln(1 + texts)) / 5, 0)",
    "article": "coalesce(entity_kind IN ('article', 'target'), false)",
    "is_title": "coalesce(starts_with(lower(name) || ' (', term || ' ('), false)",
    "language": "coalesce(concept = 'language', false)",
    "bare_name": "coalesce(concept IN ('given name', 'surname'), false)",
    "plural_name": f"{_NAME} AND term <> form",
}


def labels(fields: Sequence[str]) -> str:
    """Some fields of each candidate, joined into one text.

    To save space, a sense's key goes without its term, and a name is left out where it is the entity's key.
    """
    return f"""
        SELECT array_to_string([replace(coalesce(part, ''), chr(31), ' ') FOR part IN [{", ".join(fields)}]], chr(31))
        FROM (SELECT c.* REPLACE (coalesce(t.display, concept) AS concept, nullif(name, entity) AS name,
                                 if(starts_with(sense, c.term || '/'), sense[length(c.term) + 1:], sense) AS sense)
              FROM candidate c LEFT JOIN kg_term t ON t.term = concept)
        ORDER BY number"""


# Each is one bit of a form's `flags`.
FORM_FLAGS = {
    "term": "listed.term IS NOT NULL",  # it has a meaning as a noun phrase
    "plain": "opening <> 'term'",  # its first candidate is a function word, a verb or a modifier
    "verb": "opening = 'verb'",
    "proper": "proper",
    "typed": "typed",  # a meaning has a concept
    "own": "listed.own",  # a meaning is from the user's catalogue, ontology or corrections
    "discovered": "p.discovered",
    "inflected": "listed.term <> form",
    "listed": "is_listed",  # the lexicon has a meaning of it
    "work": "is_work AND proper",  # it is first of all the title of a film, song or the like
    "often name": "w.is_often_name",
}
_FLAGS = " + ".join(f"if({test}, {1 << bit}, 0)" for bit, test in enumerate(FORM_FLAGS.values()))

FORMS = f"""
    CREATE TEMP TABLE form AS
    WITH listed AS (
        SELECT form, min(number) AS low, max(number) + 1 AS high, bool_or(own) AS own,
               arg_min(kind, place) AS opening, arg_min(term, place) FILTER (kind = 'term') AS term,
               arg_min(entity_id, place) AS entity_id, arg_min(proper, place) AS proper,
               bool_or(concept IS NOT NULL) AS typed, bool_or(is_listed) AS is_listed, arg_min(is_work,
                   place) AS is_work
        FROM candidate GROUP BY form)
    SELECT form, coalesce(low, 0) AS low, coalesce(high, 1) AS high, coalesce(w.number, 0) AS word,
           if(w.is_function, 0, coalesce(word_row.row, entity_row.row, 0)) AS vector,
           coalesce(t.count, w.count, 0) AS mentions, coalesce(n.count, 0) AS together,
           coalesce(n.capitalised, 0) AS capitalised, coalesce(n.queries, 0) AS queries,
           {_FLAGS} AS flags
    FROM (SELECT form FROM listed UNION SELECT word FROM word UNION SELECT phrase FROM kg_ngram)
    LEFT JOIN listed USING (form) LEFT JOIN word w ON w.word = form LEFT JOIN kg_ngram n ON n.phrase = form
    LEFT JOIN kg_term t ON t.term = listed.term LEFT JOIN kg_phrase p ON p.term = listed.term
    LEFT JOIN word_row ON word_row.word = form LEFT JOIN entity_row USING (entity_id)
    ORDER BY form
"""
