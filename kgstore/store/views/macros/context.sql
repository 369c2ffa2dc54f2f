{% from "names.sql" import bare_title, find_entities, folded, one_of %}
-- The phrases that go with a term, a sense or an entity. With a NULL subject, those of a concept.
CREATE OR REPLACE MACRO context(subject, concept := NULL, role := 'np', top := 10, inherit := true, store := NULL) AS TABLE
WITH kg_options AS (
    SELECT subject::VARCHAR AS kg_text, concept::VARCHAR AS kg_concept, inherit::BOOLEAN AS kg_inherit,
           {{ one_of("role", ["np", "subject", "object", "pp"]) }} AS kg_role
),
kg_asked AS (
    SELECT unnest([1, -1, 2]) AS slot, unnest([o.kg_text, {{ bare_title("o.kg_text") }}, o.kg_concept]) AS kg_text
    FROM kg_options o
),
{{ find_entities() }},
kg_subject AS MATERIALIZED (
    SELECT m.term, s.id AS sense, if(s.id IS NULL AND m.term IS NULL, m.entity, NULL) AS entity,
           [m.term, {{ folded(bare_title("split_part(m.typed, '/', 1)")) }}] AS own_names,
           m.typed IS NULL AS is_concept, coalesce(c.term, CASE WHEN c.typed IS NOT NULL THEN c.folded END) AS wanted
    FROM kg_meant m JOIN kg_meant c ON c.slot = m.slot + 1
    LEFT JOIN {{ table("kg_sense") }} s ON s.term = split_part(m.typed, '/', 1) AND s.key = m.typed
),
kg_one_sense AS MATERIALIZED (
    SELECT q.sense AS id FROM kg_subject q WHERE q.sense IS NOT NULL
    UNION ALL
    SELECT arg_min(s.id, (s.concept <> c.concept, -s.prior * c.weight, s.id))
    FROM kg_subject q JOIN {{ table("kg_sense") }} s ON s.term = q.term
    JOIN {{ table("kg_sense_concept") }} c ON c.sense_id = s.id AND c.concept = q.wanted
    WHERE q.sense IS NULL GROUP BY q.term
),
kg_whole_term AS (SELECT q.term, o.kg_role FROM kg_subject q, kg_options o WHERE q.sense IS NULL AND q.wanted IS NULL),
kg_own_packed AS (
    SELECT c.phrases, c.counts, c.probabilities FROM kg_whole_term q JOIN {{ table("kg_term_context_packed") }} c
        ON c.term = q.term AND c.role = q.kg_role
    UNION ALL
    SELECT c.phrases, c.counts, c.probabilities FROM (SELECT r.referent, o.kg_role FROM kg_options o, (
        SELECT coalesce(e.key, s.key) AS referent FROM kg_one_sense q JOIN {{ table("kg_sense") }} s ON s.id = q.id
        LEFT JOIN {{ table("kg_sense_entity") }} se ON se.sense_id = s.id
        LEFT JOIN {{ table("kg_entity") }} e ON e.id = se.entity_id
        UNION ALL
        SELECT e.key FROM kg_subject q JOIN {{ table("kg_entity") }} e ON e.id = q.entity) r) r
    JOIN {{ table("kg_instance_context_packed") }} c ON c.referent = r.referent AND c.role = r.kg_role
),
kg_heir AS (
    SELECT h.* FROM (
        SELECT q.id, 1.0::DOUBLE AS prior FROM kg_one_sense q
        UNION ALL
        SELECT s.id, s.prior FROM kg_whole_term q JOIN {{ table("kg_sense") }} s ON s.term = q.term
        UNION ALL
        SELECT e.sense_id, 1 FROM kg_subject q JOIN {{ table("kg_sense_entity") }} e ON e.entity_id = q.entity) h,
        kg_options o
    WHERE o.kg_inherit QUALIFY row_number() OVER (ORDER BY h.id) <= 3
),
kg_inherited_packed AS (
    -- Each sense takes on the contexts of its concept, or of its nearest one that has any.
    SELECT c.phrases, c.counts, c.probabilities, h.prior FROM (SELECT h.*, o.kg_role FROM kg_options o, (
        SELECT h.id, h.prior, c.concept,
               row_number() OVER (PARTITION BY h.id ORDER BY c.concept <> s.concept, c.weight DESC, c.concept) AS rank
        FROM kg_heir h JOIN {{ table("kg_sense") }} s ON s.id = h.id
        JOIN {{ table("kg_sense_concept") }} c ON c.sense_id = h.id
        UNION ALL
        SELECT -1, 1, q.wanted, 1 FROM kg_subject q WHERE q.is_concept) h) h
    JOIN {{ table("kg_concept_context_packed") }} c ON c.concept = h.concept AND c.role = h.kg_role
    WHERE h.rank <= 5 QUALIFY h.rank = min(h.rank) OVER (PARTITION BY h.id)
),
kg_own AS (FROM {{ contexts.kg_term_context.unpacked("kg_own_packed") }}),
kg_inherited AS (
    SELECT c.phrase, c.prior * c.probability AS weight FROM {{ contexts.kg_concept_context.unpacked("kg_inherited_packed") }} c
)
SELECT if(o.kg_role = 'np', coalesce(t.display, g.phrase), g.phrase) AS name, g.score, g.phrase AS key FROM (
    SELECT w.phrase, sum(w.weight) / sum(sum(w.weight)) OVER () AS score FROM (
        SELECT c.phrase, c.count::DOUBLE AS weight FROM kg_own c
        UNION ALL
        SELECT i.phrase, i.weight / sum(i.weight) OVER ()
                         * if(o.kg_role = 'np', {{ constants.INHERITED_NOUNS }}, {{ constants.INHERITED_OTHERS }})
        FROM kg_inherited i, kg_options o, kg_subject q
        -- It is among its siblings' contexts, but not among its own.
        WHERE o.kg_role <> 'np' OR list_contains(q.own_names, i.phrase) IS NOT TRUE) w
    GROUP BY w.phrase) g
LEFT JOIN {{ table("kg_term") }} t ON t.term = g.phrase CROSS JOIN kg_options o
ORDER BY g.score DESC, g.phrase LIMIT top;
