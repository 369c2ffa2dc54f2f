"""What the build, the questions and the export all know about the rows of kg_evidence."""

# The patterns that speak of an entity under all its names, and those of them that say what it mainly is.
DEFINING = ("definition", "description", "qualifier", "infobox", "usage")
ABOUT_AN_ENTITY = (*DEFINING, "head word", "neighbours", "category", "parent", "record")

MACROS = rf"""
    CREATE TEMP MACRO about_an_entity(pattern) AS pattern IN {ABOUT_AN_ENTITY};
    -- Where a concept stands in a sentence: the whole of it, or else its head word, whatever the ending.
    CREATE TEMP MACRO start_of(sentence, words) AS
        nullif(strpos(' ' || replace(lower(sentence), '-', ' '), ' ' || left(words, -1)), 0);
    CREATE TEMP MACRO place_in(sentence, concept) AS coalesce(
        start_of(sentence, concept) + length(concept),
        start_of(sentence, regexp_extract(concept, '\S+$')) + length(regexp_extract(concept, '\S+$')))
"""
