"""The tuned constants that the SQL macros and the Python questions share."""

# A word's weight in a text is a / (a + p(word)), which fades the most frequent ones (Arora et al. 2017).
WORD_SMOOTHING = 1e-3

# An entity seen a few times sits wherever its one text put it, and there are enough of those to crowd any
# neighbourhood. A score is discounted by count / (count + this), relative to the query's own discount.
RELIABLE_COUNT = 5.0
# The paper's entities are those that editors link. Ours include every common noun, and `video` is not the
# kind of thing that YouTube is, so among a name's CRX neighbours a common noun scores this much.
COMMON_NOUN = 0.8
# CCX is asked what goes with a thing. In a corpus far smaller than Wikipedia, a thing's peers are met beside it
# as often as its parts and people are. So a peer scores this much, and so does what no text ties to it.
NOT_ASSOCIATED = 0.85

# A sense's own contexts and its concept's weigh the same when it has been seen with this many phrases.
INHERITED_NOUNS = 60.0
INHERITED_OTHERS = 8.0  # only a sample is parsed, so verbs and prepositions are far fewer

# SQL for the text of a row of kg_text that its mentions' offsets count in.
WHOLE_TEXT = "concat_ws(chr(10), title, nullif(text, ''))"
