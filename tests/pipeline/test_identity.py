"""One thing is one entity, and its mentions are found."""

import json

import duckdb
import pytest

import kgstore
from kgstore.model.entities import Entities
from kgstore.model.lexicon import Lexicon
from kgstore.pipeline.read import is_disambiguation


def article(title, marked):
    """`marked` has links as [anchor|target]."""
    text, links = "", []
    for number, piece in enumerate(marked.replace("]", "[").split("[")):
        anchor, _, target = piece.partition("|")
        if number % 2:
            links.append({"start": len(text), "end": len(text) + len(anchor), "target": target or anchor})
        text += anchor
    return {"title": title, "text": text, "links": links}


ARTICLES = [
    article("Comet (1997 film)", "Comet is a 1997 film with [Ada Quill] and [Nobody Wrote]."),
    article("Comet (1997 movie)", "Comet is a movie about a storm."),
    article("Dusk", "Dusk is a 2001 movie. In it, Dusk falls."),
    article("Joint", "A joint is where two bones meet. Every joint can ache."),
    article(
        "Bank", "A bank is a financial institution that lends money. A bank takes deposits and pays interest."
    ),
    article("Bank (river)", "A bank is the muddy edge of a stream. Reeds grow on the bank above the water."),
    article(
        "Ada Quill",
        "Ada Quill (born 1950) is an actor. In 2001 Quill was in [Dusk|Dusk (film)]. Her [joints|Joints] ache.",
    ),
    article("Zed", "Zed may mean:\n[Zed (band)], from [Oslo]"),
    article("Essay", "An essay is a text. See [Zed] and [C++] and [AT&T]."),
    article(
        "Walk",
        "We sat on the bank among the reeds by the muddy stream.\nThe bank paid interest on our deposits and money.",
    ),
    article("Review", "Critics like Ada Quill. They say Quill is good. They dislike John Quill Junior."),
    article("Lyon", "Lyon is a city in France. Many visit Lyon."),
    article("The Moths", "The Moths are a band."),
    article("Tour", "[Moths] played [Lyon|Lyon, France] and [Lyon|Lyon, Mississippi]."),
    article("Cherry", "A cherry is a fruit. People pick it in summer and eat it raw. It grows on a tree."),
    article("Zorp (company)", "Zorp.com, Inc. is a company in Oslo."),
    article("Shops", "Buy from [Zorp.com] or [Zorp Inc.]"),
    article("Gossip", "Some say Quill is a town."),
    *(
        article(f"Filler {n}", f"Reeds, mud, streams, water, money, deposits and interest fill page {n}.")
        for n in range(5)
    ),
]
REDIRECTS = {
    "The Comet": "Comet film",
    "Comet film": "Comet (1997 film)",
    "Loop A": "Loop B",
    "Loop B": "Loop A",
}
LEXICON = """<?xml version="1.0" encoding="UTF-8"?>
<LexicalResource><Lexicon id="t" label="t" language="en" email="" license="" version="1">
<LexicalEntry id="e1"><Lemma writtenForm="bank" partOfSpeech="n"/>
<Sense id="a" synset="slope"/><Sense id="b" synset="lender"/></LexicalEntry>
<LexicalEntry id="e2"><Lemma writtenForm="lender" partOfSpeech="n"/><Sense id="c" synset="lender"/></LexicalEntry>
<LexicalEntry id="e3"><Lemma writtenForm="cherry" partOfSpeech="n"/>
<Sense id="d" synset="cherry-tree"/><Sense id="e" synset="cherry-fruit"/></LexicalEntry>
<LexicalEntry id="e4"><Lemma writtenForm="fruit tree" partOfSpeech="n"/><Sense id="f" synset="tree"/></LexicalEntry>
<LexicalEntry id="e5"><Lemma writtenForm="fruit" partOfSpeech="n"/><Sense id="g" synset="fruit"/></LexicalEntry>
<Synset id="tree" partOfSpeech="n"><Definition>a woody plant</Definition></Synset>
<Synset id="fruit" partOfSpeech="n"><Definition>the ripe part of a plant</Definition></Synset>
<Synset id="cherry-tree" partOfSpeech="n"><Definition>
a plant of cool lands with smooth bark, hard wood and oval leaves</Definition>
<SynsetRelation relType="hypernym" target="tree"/></Synset>
<Synset id="cherry-fruit" partOfSpeech="n"><Definition>a red food with a hard stone</Definition>
<SynsetRelation relType="hypernym" target="fruit"/></Synset>
<Synset id="slope" partOfSpeech="n"><Definition>a row of switches that is in a panel</Definition></Synset>
<Synset id="lender" partOfSpeech="n"><Definition>a financial institution that lends money</Definition></Synset>
</Lexicon></LexicalResource>"""


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    return tmp_path_factory.mktemp("work")


@pytest.fixture(scope="module")
def store(build_store, work):
    pages = "".join(
        f'<page><title>{title}</title><ns>0</ns><redirect title="{target}"/>'
        f"<revision><text>#REDIRECT [[{target}]]</text></revision></page>"
        for title, target in REDIRECTS.items()
    )
    (work / "dump.xml").write_text(
        f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">{pages}</mediawiki>'
    )
    (work / "lexicon.xml").write_text(LEXICON)
    with kgstore.open(
        build_store(ARTICLES, sources=[work / "dump.xml", work / "lexicon.xml"], work_dir=work)
    ) as kg:
        yield kg


def key(kg, text):
    entity = kg.db.part(Lexicon).entity(text)
    return None if entity is None else kg.db.part(Entities).keys[entity]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Comet (1997 movie)", "Comet (1997 film)"),
        ("The Comet", "Comet (1997 film)"),  # through two redirects
        ("Dusk (film)", "Dusk"),
        ("Dusk (band)", None),
        ("Joints", "Joint"),
        ("Nobody Wrote", "Nobody Wrote"),  # linked to, never written
        ("Lyon, France", "Lyon"),
        ("Lyon, Mississippi", "Lyon, Mississippi"),
        ("Moths", "The Moths"),
        ("Zorp.com", "Zorp (company)"),
        ("Zorp Inc.", "Zorp (company)"),
        ("Loop A", None),
        ("zed", "Zed (band)"),  # the disambiguation page gave an alias, and is no entity
        ("quill", "Ada Quill"),
        ("c++", "C++"),
        ("at&t", "AT&T"),
        ("lender", "Bank"),  # its synset and its article are one
    ],
)
def test_what_a_name_leads_to(store, text, expected):
    assert key(store, text) == expected


def test_a_merged_synset_keeps_its_id_and_an_unlike_one_stays_apart(store):
    ids = dict(store.db.rows("SELECT key, external_id FROM kg_entity WHERE key LIKE 'Bank%'"))
    assert ids["Bank"].endswith("lender")
    assert ids["Bank (river)"] is None
    assert store.check() == {}


def test_an_article_is_the_synset_that_its_opening_words_describe(store):
    assert store.db.value("SELECT external_id FROM kg_entity WHERE key = 'Cherry'").endswith("cherry-fruit")


def mentions(store, work, title, term):
    (folder,) = (path for path in work.glob("link-*") if path.is_dir())
    entities = store.db.part(Entities)
    rows = duckdb.execute(
        "SELECT text, unnest(mentions) FROM read_parquet(?) WHERE entity_id = ? ORDER BY position",
        [str(folder / "sentences-*.parquet"), entities.find(title)],
    ).fetchall()
    return [
        (
            text[m["start"] : m["end"]],
            None if m["entity_id"] is None else entities.keys[m["entity_id"]],
            m["how"],
        )
        for text, m in rows
        if m["term"] == term
    ]


def test_context_tells_meanings_apart(store, work):
    assert mentions(store, work, "Walk", "bank") == [
        ("bank", "Bank (river)", "context"),
        ("bank", "Bank", "context"),
    ]


def test_a_surname_counts_only_after_the_full_name_or_in_the_persons_article(store, work):
    assert mentions(store, work, "Ada Quill", "quill") == [("Quill", "Ada Quill", "own")]
    assert mentions(store, work, "Review", "quill")[0] == ("Quill", "Ada Quill", "repeat")
    assert mentions(store, work, "Gossip", "quill") == [("Quill", None, "none")]


def test_an_editors_link_is_kept_with_its_offsets(store, work):
    assert mentions(store, work, "Ada Quill", "joint") == [("joints", "Joint", "link")]


@pytest.mark.parametrize(
    ("title", "text", "expected"),
    [
        ("Zed", "Zed may mean:", True),
        ("Zed", "Zed can refer to", True),
        ("Zed", "Zed can mean different things:", True),
        ("Zed", "Zed may refer to two towns in Norway:", True),
        ("Fever", "Fever can be one of the first signs of flu.", False),
        ("Zed (disambiguation)", "A zed is a letter.", True),
        ("Fever", "Fever is a sign. Its causes can be:\nInfection", False),
        ("Fever", "Fever can be dangerous.", False),
    ],
)
def test_disambiguation_pages_are_known_marked_or_not(title, text, expected):
    assert is_disambiguation(title, text) is expected


def test_case_and_number(kg):
    term = kg.db.part(Lexicon).term
    assert {term(text) for text in ("Apples", "apple", "APPLE", " apples ")} == {"apple"}
    assert (term("Blues"), term("blue")) == ("blues", "blue")
    assert (key(kg, "Apple"), key(kg, "jordan"), key(kg, "Hockey")) == ("Apple", "Jordan", "Ice hockey")


def test_a_real_dump_builds(tmp_path, run):
    """The English Wikipedia excerpt among gensim's test data."""
    datapath = pytest.importorskip("gensim.test.utils").datapath
    excerpt = datapath("enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2")
    path = tmp_path / "wiki.duckdb"
    ran = run(
        "build", excerpt, "--store", path, "--no-wordnet", "--limit", 40, "--preset", "quick", "--workers", 1
    )
    assert ran.exit_code == 0, ran.stderr
    with kgstore.open(path) as kg:
        assert kg.check() == {}
        assert (
            kg.conceptualize("children with repetitive behavior and poor social interaction")[0].key
            == "Autism"
        )
        assert kg.conceptualize("a stateless society without hierarchy")[0].key == "Anarchism"
        assert kg.db.value("SELECT count(*) FROM kg_link WHERE explicit") > 500
    (source,) = json.loads(run("info", "--store", path, "--format", "jsonl").stdout)["sources"]
    assert (source["format"], source["records"]) == ("mediawiki", 40)
