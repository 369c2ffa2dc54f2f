{# The comment before a view, and the one after each of its columns, are stored with it. #}
{% from "vectors.sql" import centred_length, vector_length %}

-- Every term: the names of entities, both ends of IsA edges, and phrases discovered in the texts.
CREATE OR REPLACE VIEW terms AS SELECT
    term,  -- The normalised phrase, which the other views join on.
    display AS name,  -- The form to show.
    count AS mentions  -- Its mentions in the texts.
FROM kg_term;

-- Every unambiguous thing: articles, link targets, synsets and catalogue records.
CREATE OR REPLACE VIEW entities AS SELECT
    key AS entity,  -- A key that survives a rebuild: a title, a synset's name, or your own id.
    name,  -- The name to show.
    kind,  -- article, target (linked to, with no text), synset, record, or text (one of your documents).
    external_id,  -- The id that came with the data, such as a SKU.
    description,  -- The opening of its text.
    words  -- The length of its text.
FROM kg_entity;

-- The entities that each term can name.
CREATE OR REPLACE VIEW meanings AS SELECT
    m.term,  -- The normalised term.
    e.key AS entity,  -- The entity's key.
    e.name AS entity_name,  -- The entity's name.
    m.prior,  -- P(entity | term). Sums to one for a term.
    m.mentions  -- Mentions of the term that were linked to this entity.
FROM kg_meaning m JOIN kg_entity e ON e.id = m.entity_id;

-- The evidence that a phrase names an entity, by source.
CREATE OR REPLACE VIEW aliases AS SELECT
    a.term,  -- The phrase, normalised.
    a.display AS name,  -- The phrase as the source most often writes it.
    e.key AS entity,  -- The entity's key.
    a.source,  -- title, redirect, anchor, disambiguation, short, lemma, record or user.
    a.count  -- How often the source uses it for this entity.
FROM kg_alias a JOIN kg_entity e ON e.id = a.entity_id;

-- Which entity's text refers to which entity.
CREATE OR REPLACE VIEW links AS SELECT
    s.key AS source,  -- The key of the entity whose text has the link.
    t.key AS target,  -- The key of the entity that it refers to.
    l.explicit  -- True for an editor's link or a pointer, false for a mention that the build found.
FROM kg_link l JOIN kg_entity s ON s.id = l.source_id JOIN kg_entity t ON t.id = l.target_id;

-- The IsA network: one row for each instance and concept.
CREATE OR REPLACE VIEW isa AS SELECT
    e.instance,  -- The narrower term, normalised.
    e.concept,  -- The broader term, normalised.
    i.display AS instance_name,  -- The instance, to show.
    c.display AS concept_name,  -- The concept, to show.
    ie.key AS instance_entity,  -- The key of the entity that the instance mostly names here, if known.
    ce.key AS concept_entity,  -- The key of the entity that the concept mostly names here, if known.
    e.weight,  -- n(instance, concept): the counts of all sources, on one scale.
    e.p_concept,  -- P(concept | instance). Sums to one for an instance.
    e.p_instance,  -- P(instance | concept). Sums to one for a concept.
    e.trusted  -- Whether your own taxonomy, catalogue or corrections have the edge.
FROM kg_isa e
JOIN kg_term i ON i.term = e.instance JOIN kg_term c ON c.term = e.concept
LEFT JOIN kg_entity ie ON ie.id = e.instance_entity_id LEFT JOIN kg_entity ce ON ce.id = e.concept_entity_id;

-- What each source says is a what, in its own words and with its own counts.
CREATE OR REPLACE VIEW evidence AS SELECT
    v.instance,  -- The narrower term, normalised.
    v.concept,  -- The broader term, normalised, with its modifiers.
    e.key AS instance_entity,  -- The key of the entity that the instance names here, if known.
    v.source,  -- text, wordnet, records, corrections, or the name of an imported file.
    v.pattern,  -- How it says so, such as definition, category, such as, parent or imported.
    v.count,  -- How often it says so.
    v.example  -- A sentence, title or category that says so.
FROM kg_evidence v LEFT JOIN kg_entity e ON e.id = v.instance_entity_id;

-- The senses of each term that has a concept.
CREATE OR REPLACE VIEW senses AS SELECT
    s.key AS sense,  -- A key that survives a rebuild, such as apple/fruit.
    s.term,  -- The normalised term.
    s.concept,  -- The normalised concept that represents the sense.
    s.prior,  -- P(sense | term). Sums to one for a term.
    e.key AS entity,  -- The key of its likeliest entity, if it has one.
    s.trusted  -- Whether it comes from your own taxonomy, catalogue or corrections.
FROM kg_sense s LEFT JOIN kg_entity e ON e.id = s.entity_id;

-- The concepts of each sense: the members of its cluster, and what those are in turn.
CREATE OR REPLACE VIEW sense_concepts AS SELECT
    s.key AS sense,  -- The sense's key.
    s.term,  -- The sense's term.
    c.concept,  -- The normalised concept.
    c.weight,  -- How well it fits the sense: above 0, and 1 for the best.
    c.depth  -- 0 for a member; 1 or more for a synonym or an ancestor of members.
FROM kg_sense_concept c JOIN kg_sense s ON s.id = c.sense_id;

{% set role = "np (in one sentence), subject or object (of a verb phrase), or pp (after a preposition)." %}
{% set phrase = "The noun phrase, verb phrase or preposition, normalised." %}
{% for stored in contexts.values() %}
-- The rows of {{ stored.packed }}, one for each phrase.
CREATE OR REPLACE VIEW {{ stored.name }} AS SELECT
    {{ stored.owner }},  -- As in {{ stored.packed }}.
    role,  -- {{ role }}
    phrase,  -- {{ phrase }}
    {{ stored.counted }},  -- The phrase's entry in counts.
    probability  -- P(phrase | {{ stored.owner }}, role).
FROM {{ stored.unpacked(stored.packed) }};
{% endfor %}
-- The phrases seen with each term, whatever it meant there.
CREATE OR REPLACE VIEW term_contexts AS SELECT
    term,  -- The normalised term.
    role,  -- {{ role }}
    phrase,  -- {{ phrase }}
    count,  -- How often they were seen together.
    probability  -- P(phrase | term, role).
FROM kg_term_context;

-- The phrases seen with each sense, under any name of its entities.
CREATE OR REPLACE VIEW sense_contexts AS SELECT
    c.key AS sense,  -- The sense's key.
    c.term,  -- The sense's term.
    c.role,  -- {{ role }}
    c.phrase,  -- {{ phrase }}
    sum(c.count)::BIGINT AS count,  -- How often they were seen together.
    sum(c.count) / sum(sum(c.count)) OVER (PARTITION BY c.key, c.term, c.role) AS probability  -- P(phrase | sense, role).
FROM {{ contexts.kg_instance_context.unpacked("(
    SELECT s.key, s.term, c.* FROM kg_sense s
    LEFT JOIN kg_sense_entity se ON se.sense_id = s.id LEFT JOIN kg_entity e ON e.id = se.entity_id
    JOIN kg_instance_context_packed c ON c.referent = coalesce(e.key, s.key))") }} c
GROUP BY c.key, c.term, c.role, c.phrase;

-- The phrases seen with each concept's instances, weighted by their typicality.
CREATE OR REPLACE VIEW concept_contexts AS SELECT
    concept,  -- The normalised concept.
    role,  -- {{ role }}
    phrase,  -- {{ phrase }}
    instances,  -- How many of its instances were seen with the phrase.
    probability  -- P(phrase | concept, role).
FROM kg_concept_context;

-- The concepts that each verb phrase takes.
CREATE OR REPLACE VIEW verb_concepts AS SELECT
    verb,  -- A lemma, with its particle or preposition.
    role,  -- subject or object.
    concept,  -- The normalised concept.
    instances,  -- How many of the concept's instances were seen in this role.
    probability,  -- P(concept | verb, role).
    lift  -- The probability over P(concept | role).
FROM kg_verb_concept;

-- The mean direction of each model's vectors, which is taken out before they are compared.
CREATE OR REPLACE VIEW kg_vector_mean AS SELECT
    model,  -- crx or ccx.
    kind,  -- word or entity.
    mean::FLOAT[] AS mean  -- The mean of the unit vectors, weighted by the logarithm of their counts.
FROM (VALUES (NULL::VARCHAR, NULL::VARCHAR, NULL::VARCHAR){{ means }}) t(model, kind, mean)
WHERE model IS NOT NULL;

{% set centred = "[(pair[1] / length - pair[2]) / centred_length FOR pair IN list_zip(vector, mean)]::FLOAT[]" %}
{% set lengths = vector_length("vector") ~ " AS length, " ~ centred_length("vector", "mean") ~ " AS centred_length" %}
-- The CRX vectors of words and phrases, as kgstore compares them.
CREATE OR REPLACE VIEW word_vectors AS SELECT
    word,  -- The normalised word or phrase.
    {{ centred }} AS vector  -- Centred and of length one, so the inner product of two is their cosine.
FROM (SELECT *, {{ lengths }} FROM kg_word_vector JOIN kg_vector_mean USING (model)
      WHERE kind = 'word' AND model = 'crx');

-- The vectors of entities, as kgstore compares them.
CREATE OR REPLACE VIEW entity_vectors AS SELECT
    e.key AS entity,  -- The entity's key.
    v.model,  -- crx (in one space with the words) or ccx (from entity contexts alone).
    v.count,  -- The occurrences that it was trained on.
    {{ centred }} AS vector  -- Centred and of length one, so the inner product of two is their cosine.
FROM (SELECT *, {{ lengths }} FROM kg_entity_vector JOIN kg_vector_mean USING (model) WHERE kind = 'entity') v
JOIN kg_entity e ON e.id = v.entity_id;

-- The files that went into this store, and into the stores that it extends.
CREATE OR REPLACE VIEW sources AS SELECT
    name,  -- The file or folder name.
    format,  -- The format that it was read as.
    records,  -- Records read.
    skipped,  -- Records that could not be read.
    licence  -- The licence of its content, where the source states one.
FROM kg_source;

{# An analyst's own table may have one of these names, so each view has a second name that is ours. #}
{% for prefix in ("", "kg_") %}
-- Your documents, under your own ids.
CREATE OR REPLACE VIEW {{ prefix }}documents AS SELECT
    id,  -- Your id, as text. A document that came without one has a digest of its content.
    title,  -- Its title or subject, if it has one.
    {{ constants.WHOLE_TEXT }} AS text,  -- The title, a newline and the body. Mentions count their offsets in this.
    text AS body,  -- The body alone, as it was given.
    source,  -- The name of the file or folder that it came from.
    coalesce(message, kg_text.text) AS message  -- The body after cleaning.
FROM kg_text;

-- The names and terms in your documents, and what each means there.
CREATE OR REPLACE VIEW {{ prefix }}mentions AS SELECT
    t.id,  -- The document's id.
    m.start,  -- The offset in the document's text, in code points from 0.
    m."end",  -- The offset after it.
    substr(t.whole, m.start + 1, m."end" - m.start) AS text,  -- The words as they are written.
    m.term,  -- The normalised term.
    s.key AS sense,  -- The key of its sense here, if known.
    s.concept,  -- The concept that represents that sense.
    e.key AS entity,  -- The key of the entity that it names, if known.
    t.source,  -- The document's source.
    m.score  -- The probability that this meaning is right. NULL in a store that was only migrated.
FROM kg_mention m
JOIN (SELECT id, source, entity_id, {{ constants.WHOLE_TEXT }} AS whole FROM kg_text) t ON t.entity_id = m.text_id
LEFT JOIN kg_sense s ON s.id = m.sense_id LEFT JOIN kg_entity e ON e.id = m.entity_id;

-- Each mention with everything that it is a kind of, in its sense there. Filter it by kind.
CREATE OR REPLACE VIEW {{ prefix }}mention_kinds AS SELECT
    t.id,  -- The document's id.
    m.start,  -- The mention's offset.
    m.term,  -- The normalised term.
    m.kind,  -- A normalised concept above it in the IsA network, or the term itself.
    m.steps,  -- How far above: 0 for the term itself.
    t.source,  -- The document's source.
    m.score  -- The mention's score.
FROM (SELECT text_id, start, term, score, concept AS kind, steps FROM kg_mention JOIN kg_kind USING (sense_id)
      UNION ALL SELECT text_id, start, term, score, term, 0 FROM kg_mention own
                ANTI JOIN kg_sense s ON s.id = own.sense_id AND s.term = own.term) m
JOIN kg_text t ON t.entity_id = m.text_id;
{% endfor %}
