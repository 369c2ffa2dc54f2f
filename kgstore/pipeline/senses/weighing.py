"""From the claims about each meaning to the senses of a term, and to its edges with their weights.

A sense is named by its nearest concept of the backbone, unless the user's files name it. Meanings of one name are
one sense.
"""

from kgstore.pipeline.senses.settings import SETTINGS as _S
from kgstore.store.sql import DOUBT, RARITY_POWER

# A claim has a `fit`, as a share of its meaning's weight, or else a `count` of its own.
CLAIMS = f"""
    CREATE OR REPLACE TABLE told AS
    SELECT term, id, phrase, role, trusted, weight, support, concept, entity, label, label_entity FROM placed
    UNION ALL
    SELECT term, id, phrase, role, trusted, weight, support, concept, entity, label, label_entity FROM clustered;

    CREATE OR REPLACE TABLE claim AS
    WITH of_text AS MATERIALIZED (
        SELECT t.* REPLACE (
                   weight * CASE WHEN role = 'said' OR level IS NULL THEN 1
                                 WHEN level = 2 AND proper THEN 1 / {_S.aside} ELSE {_S.aside} END AS weight,
                   support * CASE WHEN level IS NOT NULL AND NOT proper THEN {_S.beside_word}
                                  WHEN role = 'said' AND (level IS NOT NULL OR is_defined) THEN {_S.beside_name}
                                  ELSE 1 END AS support),
               coalesce(role = 'said' AND (level IS NOT NULL OR is_defined), false) AS is_aside,
               coalesce(is_field, false) AS is_given, false AS wordnet, 2 AS level
        FROM told t LEFT JOIN meant USING (term, id) WHERE role <> 'listed'
    ), stated AS MATERIALIZED (
        FROM of_text UNION ALL BY NAME SELECT *, false AS is_aside FROM sure
    ), each AS (
        SELECT term, id, if(is_given OR label IS NULL, concept, label) AS concept,
               if(is_given OR label IS NULL, entity, label_entity) AS entity,
               weight, support, trusted, wordnet, is_aside, level, true AS may_name
        FROM stated
        UNION ALL
        SELECT term, id, concept, entity, weight * {_S.second}, support, trusted, wordnet, is_aside, 3, true
        FROM stated WHERE NOT is_given AND label <> concept AND (entity, concept) NOT IN (SELECT (entity, term)
            FROM misnomer)
        UNION ALL
        SELECT term, id, m.concept, m.entity, weight * {_S.modified}, support, false, false, is_aside, 4, false
        FROM of_text JOIN modified m USING (phrase)
        UNION ALL BY NAME
        SELECT term, id, phrase AS concept, coalesce(if(trusted, f.entity, NULL), g.entity) AS entity,
               weight AS count, support, trusted, false AS wordnet, 3 AS level, true AS may_name
        FROM told LEFT JOIN as_given g USING (phrase)
        -- The user's words mean what they do in the user's documents.
        LEFT JOIN (SELECT term AS phrase, arg_max(entity_id, (in_field, entity_id)) AS entity FROM of_field
                   GROUP BY term) f USING (phrase)
        WHERE role = 'listed'
    )
    SELECT term, id, concept, arg_max_null(entity, (coalesce(weight, count), entity)) AS entity,
           bool_or(trusted) AS trusted, min(level) AS level, bool_or(may_name) AS may_name,
           sum(support::DECIMAL(24, 6))::DOUBLE AS support,
           coalesce(sum(support::DECIMAL(24, 6)) FILTER (wordnet), 0) / sum(support::DECIMAL(24, 6) + 1e-6) AS wordnet,
           coalesce(sum(count::DECIMAL(24, 6)), 0)::DOUBLE AS count,
           coalesce(sum(weight::DECIMAL(24, 6)) FILTER (is_aside), 0)::DOUBLE AS examples,
           -- Two sources that say the same do not make it twice as typical, but two statements in text do.
           coalesce(if(id >= -999, 0.75 * max(weight) FILTER (NOT is_aside), 0)
                    + if(id >= -999, 0.25, 1) * (sum(weight::DECIMAL(24, 6)) FILTER (NOT is_aside))::DOUBLE, 0) AS fit
    FROM each ANTI JOIN blocked USING (term, concept)
    WHERE concept <> term AND (coalesce(id, -1), node(concept, entity)) NOT IN (SELECT (node, above) FROM blocked_step)
    GROUP BY term, id, concept
"""

SENSES = f"""
    CREATE OR REPLACE TABLE barred AS
    SELECT DISTINCT term, id FROM claim JOIN (FROM rule WHERE action = 'block' AND kind = 'sense') r USING (term)
    WHERE if(entity_id IS NULL, r.concept = claim.concept AND may_name, id = entity_id);
    -- What the lexicon says of a common noun is enough, unless the texts agree on more, or bear it out.
    DELETE FROM claim USING meant m
    WHERE m.term = claim.term AND m.id = claim.id AND m.level < 2 AND NOT m.proper AND count = 0 AND wordnet = 0
      AND support < {_S.beyond_lexicon} AND (m.term, m.id, node(concept, entity)) NOT IN (SELECT (term, id, node)
          FROM known);
    DELETE FROM claim USING barred b WHERE b.term = claim.term AND b.id = claim.id;

    -- An extension keeps the key of a sense, while the sense still has that concept.
    CREATE OR REPLACE TABLE kept AS
    SELECT term, id, arg_max(concept, (prior, concept)) AS name, arg_max_null(entity, (prior, concept)) AS entity
    FROM (SELECT c.term, c.id, s.concept, s.prior, if(s.concept = c.concept, c.entity, r.entity) AS entity
          FROM claim c JOIN (SELECT term, concept, prior, e.entity_id FROM base.kg_sense
                             LEFT JOIN base.kg_sense_entity e ON sense_id = id WHERE is_wanted(term)) s
              ON s.term = c.term AND coalesce(s.entity_id, -1) = greatest(c.id, -1)
          LEFT JOIN reach r ON r.node = c.entity AND r.name = s.concept
          WHERE s.concept = c.concept OR r.node IS NOT NULL)
    ANTI JOIN blocked USING (term, concept) GROUP BY term, id;

    CREATE OR REPLACE TABLE named AS
    WITH chosen AS (
        SELECT term, id, arg_max(struct_pack(concept, entity), (trusted, may_name, -if(level < 2, level, 2),
                                                                fit + count, examples, -length(concept), concept))
               AS best,
               bool_or(trusted) AS trusted, min(level) AS level, max(fit) AS best_fit,
               sum(count::DECIMAL(24, 6))::DOUBLE AS count, max(examples) AS examples
        FROM claim GROUP BY term, id
    ), massed AS (
        SELECT term, id, trusted, coalesce(own, false) OR trusted AS own, best_fit,
               if(trusted OR chosen.level < 2 OR name IS NULL, best, struct_pack(concept := name, entity)) AS best,
               if(id >= -999, fame * prior, best_fit) AS mass, count,
               (1 + examples) ** {_S.example_power} * if(best.concept IN ('given name', 'surname'), {_S.bare_name},
                   1) AS lift,
               coalesce(prior, 0) AS prior
        FROM chosen LEFT JOIN meant USING (term, id) LEFT JOIN kept USING (term, id)
    )
    SELECT * EXCLUDE (best, fame), best.entity AS name_entity,
           -- A movie and a film of one title are one sense.
           arg_max(best.concept, (own, mass + count, best.concept)) OVER (PARTITION BY term, node(best.concept,
               best.entity)) AS name,
           if(id < -999 AND NOT own AND fame IS NOT NULL, least(1, {_S.beside_lexicon} * fame / (mass + count)),
               1) AS damping,
           -- `street` is a road, and so is Dere Street, which does not make a street Roman.
           if(fame IS NOT NULL AND prior > 0 AND NOT own,
              prior / max(prior) OVER (PARTITION BY term, node(best.concept, best.entity)), 1) AS within_sense
    FROM massed LEFT JOIN (SELECT term, max(fame) AS fame FROM meant WHERE in_lexicon GROUP BY term) USING (term);

    CREATE OR REPLACE TABLE sense AS
    WITH summed AS (
        SELECT term, name, bool_or(own) AS own, sum(((mass + count) * damping)::DECIMAL(30, 12))::DOUBLE + 1e-12
               AS mass,
               arg_max(id, (own, prior, -id)) FILTER (id >= 0) AS entity_id
        FROM named WHERE id IS NOT NULL GROUP BY term, name
    ), lifted AS (
        SELECT *, mass * if(own, greatest(1, {_S.trusted_lead} * sum(mass) FILTER (NOT own) OVER same
                                             / sum(mass) FILTER (own) OVER same), 1) AS weight
        FROM summed WINDOW same AS (PARTITION BY term)
    )
    SELECT term, name, own, entity_id, greatest(round(weight / sum(weight) OVER same, 10), 1e-10) AS prior,
           least(round(weight / max(weight) OVER same, 4),
                 if(own OR term NOT IN (SELECT term FROM of_field) OR (term, name) IN (
                        SELECT (term, name) FROM named SEMI JOIN (SELECT term, entity_id AS id FROM of_field)
                        USING (term, id)), 1, {_S.beside_field})) AS usual
    FROM lifted WINDOW same AS (PARTITION BY term);

    CREATE OR REPLACE TABLE direct AS
    SELECT term, id, name, concept, entity, c.trusted, support, wordnet,
           round(coalesce(usual, 1) * within_sense, 4) AS usual,
           damping * (mass * lift * share + c.count) AS weight, damping * mass * lift * share AS inheritable,
           if(c.trusted, 1, (1 - {DOUBT} ** support)
              * if(c.count > 0, c.count / max(c.count) OVER (PARTITION BY term, id), 1) ** 0.15) AS truth
    FROM (SELECT c.*, n.* EXCLUDE (term, id, trusted, count),
                 if(concept = name AND (c.id >= -999 OR fit > 0), 1,
                    least(coalesce(fit / nullif(best_fit, 0), 0) + {_S.aside} * c.examples / (c.examples + 2),
                          if(c.id >= -999, {_S.second}, 1))) AS share
          FROM (FROM claim UNION ALL BY NAME
                SELECT term, id, name AS concept, name_entity AS entity, false AS trusted,
                       {_S.entity_support} AS support, 0 AS wordnet, 0 AS count, 0 AS examples, 0 AS fit
                FROM named ANTI JOIN (SELECT term, id, concept AS name FROM claim) USING (term, id, name)
                WHERE id IS NOT NULL) c
          JOIN named n ON n.term = c.term AND n.id IS NOT DISTINCT FROM c.id) c
    LEFT JOIN (SELECT term, name, usual FROM sense) s USING (term, name)
"""

# WordNet's next step up is often a technical one, and the backbone's are what people say, so those are edges too.
_EDGES = f"""
    WITH inherited AS (
        SELECT term, id, r.name AS concept, r.entity, usual, d.support, greatest(d.wordnet, r.wordnet::INTEGER)
               AS wordnet,
               inheritable * {_S.inherited} * {_S.decay} ** (steps - 1) AS weight, 0.98 * truth * score AS truth
        FROM direct d JOIN reach r ON node = d.entity
        WHERE inheritable > 0 AND NOT trusted AND usual >= {_S.least_prior} AND truth >= 0.5 AND r.name <> term
          AND if(EXISTS (FROM backbone), above IN (SELECT entity_id FROM backbone), d.wordnet > 0 AND steps <= 2)
          AND (id, above) NOT IN (SELECT (node, above) FROM blocked_step)
    ), of_meaning AS (
        SELECT term, id, concept, arg_max_null(entity, (weight, entity)) AS entity, min(usual) AS usual,
               -- A text that says what the backbone implies makes it a better answer, but never the best.
               if(bool_or(is_direct), max(weight) FILTER (is_direct), 0) AS stated,
               if(bool_and(is_direct), 0, max(weight) FILTER (NOT is_direct)) AS implied,
               greatest(stated, implied) + 0.25 * least(stated, implied) AS weight, max(support) AS support,
               min(wordnet) AS wordnet, max(truth) AS truth, coalesce(bool_or(trusted), false) AS trusted
        FROM (SELECT *, true AS is_direct FROM direct
              UNION ALL BY NAME SELECT *, false AS is_direct FROM inherited ANTI JOIN blocked USING (term, concept))
        GROUP BY term, id, concept
    )
    SELECT term AS instance, concept, arg_max_null(if(id >= 0, id, NULL), (weight, id))::INTEGER AS instance_entity_id,
           arg_max_null(entity, (weight, id))::INTEGER AS concept_entity_id,
           sum(weight::DECIMAL(30, 9))::DOUBLE AS weight, sum((weight * wordnet)::DECIMAL(30, 9))::DOUBLE
               AS wordnet_weight,
           max(support) AS support, bool_or(trusted) AS trusted,
           round(arg_max(truth, (truth * usual ** {RARITY_POWER}, usual)), 4) AS truth,
           if(bool_or(trusted), 1, arg_max(usual, (truth * usual ** {RARITY_POWER}, usual))) AS usual
    FROM of_meaning GROUP BY term, concept
"""
OUTPUTS = {
    "edges": _EDGES,
    "senses": "SELECT term, name AS concept, prior, entity_id::INTEGER AS entity_id, own AS trusted FROM sense",
    "members": f"""
        SELECT term, name, concept, entity::INTEGER AS concept_entity_id,
               greatest(round(weight / max(weight) OVER (PARTITION BY term, name), 6), 1e-6) AS weight
        FROM (SELECT term, name, concept, arg_max_null(entity, (weight, id)) AS entity, max(weight) + 1e-12 AS weight
              FROM direct WHERE id IS NOT NULL AND (truth >= 0.5 OR concept = name) GROUP BY term, name, concept)
        QUALIFY row_number() OVER (PARTITION BY term, name ORDER BY concept <> name, weight DESC, concept)
                <= {_S.max_concepts}""",
    "entities": """SELECT term, name, id::INTEGER AS entity_id,
                          round(prior / sum(prior) OVER (PARTITION BY term, name), 9) AS share FROM named
                          WHERE id >= 0""",
    "conflicts": """SELECT DISTINCT term AS instance, concept FROM loose
                    ANTI JOIN (SELECT term, concept FROM direct) USING (term, concept)
                    WHERE is_conflict AND concept <> term""",
}
