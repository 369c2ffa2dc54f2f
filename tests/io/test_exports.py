"""The tables that help desks, shops, surveys and analytics tools export."""

import json
import logging
import warnings
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from kgstore.errors import InputError, KGStoreWarning, LimitError
from kgstore.io.tables import read_table, read_texts
from kgstore.sources.query_log import read_queries

CASES = Path(__file__).parents[1] / "cases"
TICKETS = [
    "The apples in my box were rotten.",
    "My dog will not eat the puppy biscuits.",
    "The brakes on my car squeal.",
    "The laptop software crashes at start.",
]
WEIGHTS = [("torvik tent", 280), ("trail shoes", 1310), ("gas stove", 40)]
pytestmark = pytest.mark.filterwarnings("error::kgstore.KGStoreWarning")


def texts(path, *columns):
    table, found = read_texts(path, columns)
    with table:
        return [row.joined(found) for row in table]


@pytest.mark.parametrize(
    ("name", "columns", "expected"),
    [
        ("html-table.xls", (), TICKETS),
        ("jira-api.json", ("fields.summary",), TICKETS),
        ("jira-api.json", (), [f"{text}\n{text}" for text in TICKETS]),
        (
            "short-texts-header.csv",
            (),
            ["The laptop software crashes.", "My dog will not eat.", "The apples were rotten."],
        ),
        ("jira-repeated.csv", ("Comment_2",), [f"04/Mar/25 9:20 AM;user7;{text}" for text in TICKETS]),
        ("jira-repeated.csv", ("comment_1",), ["03/Mar/25 9:14 AM;agent1;Looking into it."] * 4),
        ("merchant.xml", (), ["Alder Lamp"]),
    ],
)
def test_the_texts_of_an_export(name, columns, expected):
    assert texts(CASES / name, *columns) == expected


@pytest.mark.parametrize("columns", [(), ("Comment",)])
def test_every_column_of_one_name_is_read(columns):
    for text, ticket in zip(texts(CASES / "jira-repeated.csv", *columns), TICKETS, strict=True):
        assert "Looking into it" in text
        assert text.endswith(ticket)


def test_a_long_header_and_a_short_description():
    assert [text[:6] for text in texts(CASES / "jira-long-header.csv")] == ["The la", "My dog"]
    assert [text.split("\n")[0] for text in texts(CASES / "servicenow.csv")] == TICKETS


@pytest.mark.parametrize(
    ("name", "columns", "expected", "said"),
    [
        ("qualtrics.csv", (), TICKETS, "line 2 is another header row"),
        ("header-again.csv", (), TICKETS[:3], "line 4 is the header again"),
        ("ga4.csv", ("Search term",), ["(not set)", *dict(WEIGHTS)], "line 8 is a total"),
    ],
)
def test_rows_that_are_no_data_are_named(name, columns, expected, said):
    with pytest.warns(KGStoreWarning, match=said):
        assert texts(CASES / name, *columns) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("A-1,the lid broke off\nA-2,it came far too late\n", ["the lid broke off", "it came far too late"]),
        ("id,day,text\nn/a,n/a,lid\n1,2025-01-01,box\n2,2025-01-02,tin\n", ["lid", "box", "tin"]),
        ("text,id\nTotal: wrong sum,1\ntotal,2\nlid,30\n", ["Total: wrong sum", "total", "lid"]),
        (
            "Who,What the trouble was\nann@example.org,a bad lid\nbo@example.org,no box\n",
            ["a bad lid", "no box"],
        ),
    ],
)
def test_data_is_not_taken_for_a_header_or_a_total(write, content, expected):
    assert texts(write("t.csv", content)) == expected


def test_the_columns_are_reported(write, caplog):
    path = write(
        "t.csv", "id,Subject,Agent note\n1,Lid,it came off and rolled away\n2,Box,it was wet and torn\n"
    )
    with caplog.at_level(logging.INFO, "kgstore"), pytest.warns(KGStoreWarning, match="'note'.*--column"):
        table, columns = read_texts(write("u.csv", path.read_text().replace("Subject,Agent ", "text,")))
        table.report({"text": columns})
    assert caplog.messages == [f"{table.name}: text from 'text'. Not used: 'id', 'note'."]


@pytest.mark.parametrize(
    "name", ["ga4-control.csv", "ga4-plain.csv", "ga4.csv", "ads-search-terms.csv", "queries-total.csv"]
)
def test_the_weights_of_a_report(name):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert list(read_queries(CASES / name)) == WEIGHTS
    assert ["is a total" in str(each.message) for each in caught] == [True] * (name[:4] != "ga4-")


def test_an_unknown_count_is_a_warning_with_its_flag(write):
    path = write("q.csv", "Phrase typed,Anzahl,Results count\ntotal,3,10\ntent,900,4\n")
    with pytest.warns(KGStoreWarning, match="'Anzahl'.*--count-column"):
        assert list(read_queries(path)) == [("total", 1), ("tent", 1)]
    assert list(read_queries(path, count_column="anzahl")) == [("total", 3), ("tent", 900)]


def test_merged_cells_are_in_every_row_that_they_span(write):
    with (
        read_table(CASES / "catalogue-merged.xlsx", expect=["category"]) as table,
        pytest.warns(match="a total"),
    ):
        categories = [row.text(table.column("category")) for row in table]
    assert categories == ["Lanterns"] * 3 + ["Hammocks"] * 2
    page = "<table><tr><td colspan=2>Stock<tr><th>kind<th>name<tr><td rowspan=2>Tents<td>A<tr><td>B &amp; C</table>"
    assert [row.values for row in read_table(write("t.html", page), expect=["name"])] == [
        ["Tents", "A"],
        ["Tents", "B & C"],
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.xml", "<tickets><ticket id='1'><body>a</body></ticket><ticket><body>b</body></ticket></tickets>"),
        ("t.txt", "<?xml version='1.0'?><!-- <x> --><d><row text='a'/><row text='b'/></d>"),
        (
            "t.xml",
            "<rss><channel><title>x</title><item><title>a</title></item><item><title>b</title></item></channel></rss>",
        ),
        (
            "t.xls",
            "<?xml version='1.0'?><Workbook><Worksheet><Table>"
            + "".join(f"<Row><Cell><Data>{text}</Data></Cell></Row>" for text in ("text", "a", "b"))
            + "</Table></Worksheet></Workbook>",
        ),
        ("t.json", json.dumps({"data": {"hits": [{"_source": {"text": "a"}}, {"_source": {"text": "b"}}]}})),
        (
            "t.json",
            json.dumps([{"body": {"type": "doc", "content": [{"text": text}]}, "id": 1} for text in "ab"]),
        ),
    ],
)
def test_records_in_markup(write, name, content):
    assert texts(write(name, content)) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "content", "format"),
    [
        ("t.txt", "<!DOCTYPE html>\n<html>\n<p>Sign in</p>\n</html>", "HTML"),
        ("t.csv", "<html><body>Sign in</body></html>", "HTML"),
        ("t.yaml", "- text: a\n- text: b\n", "YAML"),
        ("t.doc", "{\\rtf1 a}", "RTF"),
        ("t.xml", "<config><port>1</port></config>", "XML"),
        ("t.owl", (CASES / "classes.owl").read_text(), "RDF/XML"),
    ],
)
def test_other_markup_is_refused_by_name(write, name, content, format):
    with pytest.raises(InputError, match=f"is {format},"):
        texts(write(name, content))


def test_lines_that_hold_tags_are_still_lines(write):
    lines = ["<p>one</p>", "<p>two</p>"]
    assert texts(write("t.txt", "\n".join(lines))) == lines


@pytest.mark.parametrize("nested", [False, True])
def test_parquet_that_unpacks_to_a_gigabyte(tmp_path, nested):
    column = pa.DictionaryArray.from_arrays([0] * 1000, ["x" * 1_000_000])
    column = pa.ListArray.from_arrays(range(1001), column) if nested else column
    pq.write_table(pa.table({"text": column}), tmp_path / "t.parquet", compression="zstd", store_schema=False)
    with pytest.raises(LimitError, match="unpacks to more than"):
        texts(tmp_path / "t.parquet")


@pytest.mark.parametrize("first", ["", "id,text\n" + "1,a\n" * 300])
def test_millions_of_columns(write, first):
    with pytest.raises(LimitError, match="more columns than"):
        texts(write("t.csv", first + "a," * 2_000_000))


def test_a_quote_that_stays_open_for_many_lines(write):
    with pytest.raises(InputError, match="line 2: a quote is never closed"):
        texts(write("t.csv", 'id,text\n1,"a\n' + "2,b\n" * 150_000 + '3,c"\n'))


def test_a_row_number_beyond_excel(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "text", "a"
    book.save(tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'<row r="2"', b'<row r="4000000000"'))
    with pytest.raises(LimitError, match="beyond Excel's limit"):
        texts(tmp_path / "b.xlsx")


def test_a_row_of_groups_above_the_header(write):
    assert list(read_queries(write("q.csv", "Details,Values\nquery,count\ntent,2\n"))) == [("tent", 2)]


def test_an_empty_log_is_a_warning(write):
    with pytest.warns(KGStoreWarning, match="holds no query"):
        assert not list(read_queries(write("q.csv", "query,count\n")))


@pytest.mark.parametrize(
    "above",
    [
        "Id,Day,Mood,Why\n,,Response,Open-Ended Response\n",
        "Q1,Q2,Q3,Q4\nWho?,When?,How?,Why?\n",
        "Id,Day,Mood,Why\n" * 2,
    ],
)
def test_a_survey_s_second_header_row(write, above):
    rows = "".join(f"{number},2025-01-0{number},Bad,{text}\n" for number, text in enumerate(TICKETS, 1))
    with pytest.warns(KGStoreWarning, match="line 2 is"):
        assert texts(write("t.csv", above + rows)) == TICKETS


def test_one_record_with_parts_that_repeat(write):
    comments = "<comments><comment id='1'>x</comment><comment id='2'>y</comment></comments>"
    feed = (
        f"<rss><channel><item><title>a</title><description>b</description>{comments}</item></channel></rss>"
    )
    assert texts(write("t.xml", feed)) == ["a\nb"]
