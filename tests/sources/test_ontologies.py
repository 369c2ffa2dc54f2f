from pathlib import Path

import pytest

from kgstore.errors import InputError
from kgstore.sources.documents import is_ontology
from kgstore.sources.records import Document, Name

CASES = Path(__file__).parents[1] / "cases"

WNDB = {
    "data.noun": """  1 A licence line.
00000001 05 n 01 fox 1 001 ~i 00000003 n 0000 | a sly person
00000002 05 n 02 Fox 0 red_fox 0 002 @ 00000001 n 0000 + 00000002 s 0101 | a canid; "the fox ran"; "foxes dig"
00000003 18 n 01 Reynard 0 001 @i 00000001 n 0000 | a trickster
""",
    "index.noun": "fox n 2 1 @ 2 1 00000002 00000001\n"
    "red_fox n 1 0 1 0 00000002\nreynard n 1 0 1 0 00000003\n",
    "data.adj": "00000001 00 a 01 sly(a) 0 000 | cunning\n"
    "00000002 00 s 01 foxy(p) 2 001 & 00000001 a 0000 | like a fox\n",
    "index.adj": "sly a 1 0 1 0 00000001\nfoxy a 1 0 1 0 00000002\n",
    "cntlist.rev": "fox%1:05:00:: 2 9\nfoxy%5:00:02:sly(a):00 1 4\n",
}
LMF = """<?xml version="1.0"?>
<!DOCTYPE LexicalResource SYSTEM "WN-LMF-1.1.dtd">
<LexicalResource><Lexicon id="x" language="en">
<LexicalEntry id="e1"><Lemma writtenForm="tod"/><Sense id="s1" synset="x-1"/></LexicalEntry>
<LexicalEntry id="e2"><Lemma writtenForm="fox"/>
  <Sense id="s2" synset="x-2"/><Sense id="s3" synset="x-1"><Count>3</Count></Sense></LexicalEntry>
<Synset id="x-1" partOfSpeech="n" members="e2 e1"><Definition>a canid</Definition></Synset>
<Synset id="x-2" partOfSpeech="n"><SynsetRelation relType="instance_hyponym" target="x-1"/></Synset>
</Lexicon></LexicalResource>"""
OBO = r"""format-version: 1.2

[Term]
id: X:2
name: red_fox
def: "A \"true\" fox! Small." [ref:1]
synonym: "tod" EXACT []
is_a: X:1 {source="a"} ! canid
relationship: part_of X:3 ! fauna

[Term]
id: X:9
name: gone
is_obsolete: true

[Typedef]
id: part_of
name: part of
"""
TURTLE = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix : <urn:x:> .
:canid a skos:Concept; skos:prefLabel "Canid"; skos:narrower :fox .
:fox a skos:Concept; skos:prefLabel "Fuchs"@de, "Fox"@en-GB; skos:altLabel "Tod"@en;
  skos:definition "Sly."@en .
:kit a skos:Concept; skos:prefLabel "Kit"@en; skos:broader :fox .
:old a skos:Concept; skos:prefLabel "Old"; <http://www.w3.org/2002/07/owl#deprecated> true .
:all a skos:ConceptScheme; skos:prefLabel "Animals" .
"""
RDF = """<?xml version="1.0"?><!DOCTYPE rdf:RDF [<!ENTITY x "urn:x:">]>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
  xmlns:s="http://www.w3.org/2004/02/skos/core#">
<s:Concept rdf:about="&x;cafe"><s:prefLabel>Café</s:prefLabel></s:Concept></rdf:RDF>"""


def test_wordnet(write, documents, tmp_path):
    for name, content in WNDB.items():
        write(f"dict/{name}", content)
    synsets = {document.key: document for document in documents(tmp_path)}
    assert is_ontology(tmp_path)
    assert synsets["fox.n.01"] == Document(
        "synset",
        "a canid\nthe fox ran\nfoxes dig",
        "Fox",
        key="fox.n.01",
        external_id="wn:00000002-n",
        pos="n",
        names=(Name("Fox", 9, 1), Name("red fox", 0, 1)),
        parents=("fox.n.02",),
        related=("foxy.a.01",),
    )
    assert synsets["fox.n.02"].names == (Name("fox", 0, 2),)
    assert synsets["reynard.n.01"].parents == ("fox.n.02",)
    assert synsets["foxy.a.01"].names == (Name("foxy", 4, 1),)


def test_lmf(write, documents):
    fox, _ = documents(write("wn.xml", LMF))
    assert (fox.kind, fox.external_id, fox.text, fox.parents) == ("synset", "x-1", "a canid", ("x-2",))
    assert fox.names == (Name("fox", 3, 2), Name("tod", 0, 1))


def test_obo(write, documents):
    (fox,) = documents(write("terms.txt", OBO))
    assert (fox.key, fox.external_id, fox.text) == ("X:2", "X:2", 'A "true" fox! Small.')
    assert (fox.names, fox.parents, fox.related) == ((Name("red fox"), Name("tod")), ("X:1",), ("X:3",))


def test_skos(write, documents):
    canid, fox, kit = documents(write("t.ttl", TURTLE))
    assert (canid.parents, fox.parents, kit.parents) == ((), ("urn:x:canid",), ("urn:x:fox",))
    assert (fox.names, fox.text) == ((Name("Fox"), Name("Tod")), "Sly.")
    assert [(d.key, d.title) for d in documents(write("t.rdf", RDF))] == [("urn:x:cafe", "Café")]


def test_half_an_emoji_in_skos_is_replaced_and_nothing_is_logged(write, documents, caplog):
    odd = TURTLE.replace("Sly.", "Sly \\uD83D") + "<urn:x:a b> <urn:x:p> <urn:x:c> ."
    assert documents(write("t.ttl", odd))[1].text == "Sly ?"
    assert not caplog.records


def test_other_entities_are_refused(write, documents):
    external = f'SYSTEM "{write("other.txt", "other").as_uri()}"'
    for content in (
        RDF.replace('"urn:x:"', external),
        LMF.replace('SYSTEM "WN-LMF-1.1.dtd"', f"[<!ENTITY x {external}>]"),
    ):
        with pytest.raises(InputError, match="XML entities"):
            documents(write("t.xml", content))


def test_rows_of_terms_are_no_ontology(write):
    assert not is_ontology(write("t.txt", "fruit\tpear\t3\n"))
    assert all(is_ontology(write("t", content)) for content in (LMF, OBO, TURTLE, RDF))


def test_a_folder_of_ontologies_and_tables_is_refused(write):
    folder = write("t.obo", OBO).parent
    assert is_ontology(folder)
    write("edges.csv", "instance,concept\npear,fruit\n")
    with pytest.raises(InputError, match=r"the table edges\.csv"):
        is_ontology(folder)


def test_owl_classes(write, documents):
    pump, bilge = sorted(documents(CASES / "classes.owl"), key=lambda each: len(each.title))
    assert (pump.title, bilge.title, bilge.parents) == ("pump", "bilge pump", (pump.key,))
    turtle = """@prefix : <http://example.org/#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
        @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        @prefix o: <http://www.geneontology.org/formats/oboInOwl#> .
        :HandPump a owl:Class; rdfs:subClassOf :Pump, owl:Thing, [ a owl:Restriction ]; rdfs:comment "By hand.";
            o:hasExactSynonym "manual pump"; o:hasRelatedSynonym "bailer"; o:hasBroadSynonym "tool" ."""
    hand, pump = documents(write("o.owl", turtle))
    assert (hand.text, hand.parents, pump.parents) == ("By hand.", (pump.key,), ())
    assert hand.names == (Name("hand pump"), Name("manual pump"), Name("bailer", rank=10))
    with pytest.raises(InputError, match="this syntax of OWL"):
        documents(write("x.owl", '<?xml version="1.0"?><Ontology></Ontology>'))


def test_a_tag_in_a_leading_comment_is_not_the_root(write, documents):
    text = (CASES / "classes.owl").read_text().replace("?>", "?><!-- see <html> -->", 1)
    assert len(documents(write("o.rdf", text))) == 2


def test_a_definition_that_is_a_node(write, documents):
    turtle = """@prefix s: <http://www.w3.org/2004/02/skos/core#> .
        <x:a> s:prefLabel "a"; s:definition [ <http://www.w3.org/1999/02/22-rdf-syntax-ns#value> "Text." ] ."""
    assert documents(write("o.ttl", turtle))[0].text == "Text."


def test_obo_scopes_and_qualifiers(write, documents):
    lines = ["[Term]", "id: X:1", "name: heart", 'synonym: "organ" BROAD []', 'synonym: "ticker" RELATED []']
    lines += ['is_a: X:2 {gci_relation="part_of"}', 'is_a: X:3{source="a"}']
    (heart,) = documents(write("o.obo", "\n".join(lines)))
    assert (heart.names, heart.parents) == ((Name("heart"), Name("ticker", rank=10)), ("X:3",))


def test_a_synset_takes_its_lemma_s_part_of_speech(write, documents):
    entry = '<LexicalEntry id="e"><Lemma writtenForm="run" partOfSpeech="v"/><Sense id="s" synset="y"/></LexicalEntry>'
    text = f'<LexicalResource><Lexicon>{entry}<Synset id="y"/></Lexicon></LexicalResource>'
    assert documents(write("w.xml", text))[0].pos == "v"
