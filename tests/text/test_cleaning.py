import csv
import json
import sys
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from kgstore.text.batches import strings
from kgstore.text.cleaning import clean, clean_all, find_message, without_markup
from kgstore.text.cleaning.message import about_message
from kgstore.text.columns import join_columns
from kgstore.text.sentence import unwrap
from kgstore.text.tokens import normalize, tokenize, words

CASES = Path(__file__).parents[1] / "cases"
NOTICE = "This e-mail is confidential. If you are not the intended recipient, notify the sender."


def bodies(name):
    with (CASES / name).open(newline="") as file:
        return [row["body"] for row in csv.DictReader(file)]


@pytest.mark.parametrize("name", ["html-body.csv", "disclaimer.csv"])
def test_wrapped_tickets_are_the_plain_ones(name):
    assert list(map(clean, bodies(name))) == bodies("plain.csv")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<p>One</p><p>tw<b>o</b>&nbsp;&amp; three<br>four", "One\n\ntwo & three\nfour"),
        ("Jam\n<div dir=ltr>It sticks</div>", "Jam\n\nIt sticks"),
        ("\x1b[32mfailed\x1b[0m", "failed"),
        ("It sticks<div>badly</div>", "It sticks\nbadly"),
        ("Fine.<br /><br />But slow.", "Fine.\n\nBut slow."),
        ("<div>if a < b and List<String> fails</div>", "if a < b and List<String> fails"),
        ("<pre>x = &lt;div&gt;a&lt;/div&gt;\ny</pre>", "x = <div>a</div>\ny"),
        ("<p>Jam<o:p></o:p></p><!--[if mso]><xml>x</xml><![endif]--><![if !x]><script>y</script>", "Jam"),
        ("<table><tr><td>Lid</td><td>broken</td></tr></table>", "Lid broken"),
        ("&lt;p&gt;R&amp;amp;D is &lt;b&gt;late&lt;/b&gt;&lt;/p&gt;", "R&D is late"),
        (
            "<div>It works.</div><div>On 1 May, Jo wrote:</div><blockquote>Try<br>again</blockquote>",
            "It works.",
        ),
        (
            "Salt &amp; pepper http://t.co/Ab1 &#8217;n&#x2019; www.example.org/a?b=1.",
            "Salt & pepper   ’n’  .",
        ),
        ("From: a@example.org\nSubject: Re: Jam\nX-Id: 1\n\nIt sticks.", "Jam\n\nIt sticks."),
        ("It works.\n\nOn 1 May 2024, Support\n<s@example.org> wrote:\n> Try again", "It works."),
        ("It works.\r\n\r\nOn 1 May 2024 at 9:30, Support wrote:\r\nTry again", "It works."),
        ("It works. On Mon, 1 May 2024 at 10:02, Jo <s@example.org> wrote: > Try again", "It works."),
        ("Support writes:\n>> one\n> two\nIt jams.\n-- \nHelp desk\nRoom 4", "It jams."),
        (
            "It jams.\n\nKind regards,\nJo Bloggs\nHead of Sales\n+44 20 7946 0000\n\nSent from my phone",
            "It jams.",
        ),
        ("It jams.\n-----Original Message-----\nIs the tray in?", "It jams."),
        (
            "It jams.\n______________\nFrom: Support\nSent: Monday 9:30\nTo: Sales\nSubject: Jam\n\nIs it on?",
            "It jams.\n______________",
        ),
        ("See file.\n" + "QUJd" * 19 + "\nM" + "%" * 60, "See file."),
        (f"It jams.\n{NOTICE.upper()}", "It jams."),
        (f"It jams. {NOTICE}", "It jams."),
        (f"It jams. {NOTICE} Also the lid is off.", "It jams.  Also the lid is off."),
        (
            "It jams.\n\nDe : Jo <jo@example.org>\nEnvoyé : 2 mars 2026\nÀ : Al\nObjet : Four\n\nOui",
            "It jams.",
        ),
        ("You don't often get email from a@example.org. Learn why this is important\nIt jams.", "It jams."),
        (
            "<@U02AB12CD> <!here> It jams :pray: <https://example.org/1|in tray> <#C03XY45ZZ|two>",
            "It jams  in tray two",
        ),
        ("<@U02AB12CD> has joined the channel", ""),
        ("I canâ€™t use the cafÃ©’s naïve kiln", "I can’t use the café’s naïve kiln"),
        (
            "A well-\nknown credit-\r\n card com-\npany in Ger-\nmany",
            "A well-known credit-card company in Germany",
        ),
        (f"It jams.\n\n{NOTICE}\n\nPS the lid is off", "It jams.\n\n\n\nPS the lid is off"),
    ],
)
def test_what_is_not_the_message_goes(text, expected):
    assert clean(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "a < b and c > d",
        "if (a<b && c>d) return x&y;",
        "Map<String, List<T>> is not found",
        "The <div> is not closed, and <br> shows as text",
        "<div> is not closed",
        "Typing <script>alert(1)</script> in the box runs it",
        'This fails:\n<div class="a"><span>x</span></div>',
        "Why is `<b>x</b>` bold?",
        "Run\n```\n> npm test\n<p>x</p>\nThanks\nBob\n```\nand it hangs",
        "It hangs on\n>>> import kiln\nevery time",
        "> Is the kiln on?\nIt has power.\n> Is the lid shut?\nIt jams.",
        "I get this:\n> connection refused\n> retrying",
        "Error: 5\nDate: today\n>5 users see it",
        "Wrong booking\nFrom: Leeds\nTo: York\nDate: 3 May\nPlease move it",
        "Hello\nThanks!\nOven Door Stuck",
        "Steps\n--------\nError 40",
        "The oven\n--\nis stuck",
        "This message is confidential: my manager must not see my complaint, which is privileged.",
        "On 3 March I wrote:\nthe lid is off",
        "R&D and a&copy=1",
        "The deposit is late.\nOn 3 May 2025 at 9:30, the landlord wrote:\nNo.\nWe want mediation.",
        "The deposit is late.\nThe landlord wrote:\n> There is mould",
        "The refund is late.\nSent from my bank account",
        "The import fails.\n-- \n-- Table of kilns\nCREATE TABLE kiln (id INT);",
        "The kiln is late.\nThanks,\nOrder 1234567890",
        "We had a leak. This email was sent in error to the wrong addressee, with confidential payslips.",
        "This email came from outside the company. It asked for a password.",
        "The checksum differs:\n" + "9f86d081" * 8,
        "Staff memo.\n\nFrom: Facilities\nTo: All\nDate: 3 May 2025\nSubject: Lift\n\nIt closes in June.",
        "Reads a file.\n:returns: its lines",
        ":tada:",
        "Both pre-\nand post-war",
        "www.example.org",
    ],
)
def test_the_message_stays(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    "text",
    [
        *bodies("dashes.csv"),
        "Hi Jo,\nany update on this?\n\nThanks,\nAl Smith\n\nOn 1 May 2024, Al wrote:\n> The lidword is off",
        "See below\n-----Original Message-----\nFrom: Al\nSent: Monday\nTo: Jo\n\nThe lidword is off",
        "FW: complaint\nA refund?\nFrom: Al\nSent: Monday\nTo: Jo\n\nThe lidword is off",
        "The oven is fine.\nThank you!\nthe lidword is off",
        "The oven is fine.\nRegards,\nAl\n\nP.S. Lidword Off",
        "> The lidword is off",
        "> Is it on?\nOn 3 May 2025 at 10:00, Jo wrote:\nYes.\n> Is it shut?\nThe lidword is off",
        "A new enquiry has come.\n\nFrom: al@example.org\nSubject: Oven\n\nThe lidword is off",
        "From: al@example.org\nSubject: Oven\nMessage: The lidword is off\n\nSent by the form",
        "Question\nOn 3 May 2025 at 10:00, Shop <a@example.org> wrote:\nYes?\n\nThe lidword is off",
        "Please deal with the complaint below.\n-----Original Message-----\nThe lidword is off",
        "Complaint\nFYI\n-----Original Message-----\nThe lidword is off",
        "Ovens\nIn article <1> Al writes:\n# Is it off?\nThe lidword is off",
    ],
)
def test_a_message_below_a_rule_thanks_or_a_forward_stays(text):
    assert [word for word in words(clean(text)) if word.endswith("word")]


@pytest.mark.parametrize(
    "footer",
    [
        "\n\nAcme Ltd, registered in Wales.\n\nFollow us for offers on ticket {}",
        "\n--\nBrowse our new range of shoes",
        " Acme Ltd is a company registered in Wales, whose office is at the old mill in Brecon.",
    ],
)
def test_a_footer_that_recurs_goes(footer):
    plain = bodies("plain.csv")
    assert list(clean_all(text + footer.format(n) for n, text in enumerate(plain))) == plain
    assert list(clean_all([plain[0] + footer] * 6)) == [plain[0] + footer] * 6


@pytest.mark.parametrize(
    "text",
    [
        "Order {}\nHi team,\n\nThe parcel has not arrived yet",
        "Order {} again\n\nMy parcel has not arrived yet",
        "Order {}\nThe parcel has not arrived yet",
    ],
)
def test_a_message_that_recurs_stays(text):
    texts = [text.format(number) for number in range(6)]
    assert list(clean_all(texts)) == texts


def test_offsets_lead_back_to_the_original():
    text = '<p title="call">AT&amp;T <b>call</b>s http://x.org/drop drop</p><p>caf&eacute;</p>'
    message = find_message(text)
    spans = [message.original_span(token.start, token.end) for token in tokenize(message.text)]
    assert [text[start:end] for start, end in spans] == ["AT&amp;T", "call</b>s", "drop", "caf&eacute;"]
    assert spans[2][0] == text.index("drop</p>")


PIECES = [
    "<p>",
    "</p>",
    "<br>",
    "<",
    ">",
    "<!--",
    "-->",
    "<![if",
    "&amp;",
    "&#",
    "\n",
    "\n\n",
    "\r",
    " ",
    "--",
]
PIECES += [
    "Thanks",
    "kiln",
    "From: a",
    "Sent: b",
    "On 1 May Jo wrote:",
    "```",
    "<style>",
    '<a href="',
    "\ud800",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_is_cleaned_and_its_offsets_hold(text):
    message = find_message(text)
    at = message.text.find("kiln")
    if at >= 0:
        assert text[slice(*message.original_span(at, at + 4))] == "kiln"


def test_the_last_text_of_a_long_stream_loses_its_footer_too():
    texts = [f"Order {number} is late." for number in range(1001)]
    assert list(clean_all(text + "\n\nBrowse our new range of shoes" for text in texts)) == texts


@pytest.mark.parametrize("row", map(json.loads, (CASES / "cut-messages.jsonl").read_text().splitlines()))
def test_what_only_looks_like_mail_keeps_every_word(row):
    assert row["keeps"] in clean(row["text"])
    assert words(clean(row["text"])) == words(without_markup(row["text"]))


def test_a_banner_and_headers_in_one_line_or_in_german_go():
    assert set(map(clean, bodies("mail-extras.csv"))) == {"My parcel has not come."}


def test_the_reason_in_a_form_is_no_footer():
    form = bodies("form.csv")
    unlabelled = [text.replace("Reason: ", "") for text in form]
    for texts in (form, form[::3], unlabelled, unlabelled[::3]):
        assert list(clean_all(texts)) == texts


def test_each_column_is_cleaned_by_itself():
    body = "On 3 May 2025 at 10:00, Shop <a@example.org> wrote:\nThe <b>kiln</b> is late."
    text = join_columns(["Re: It is late &amp; lost.", "", body])
    message = find_message(text)
    assert (
        clean(text) == next(clean_all([text])) == message.text == "Re: It is late & lost.\nThe kiln is late."
    )
    at = message.text.index("kiln")
    assert text[slice(*message.original_span(at, at + 4))] == "kiln"


def test_a_subject_says_that_the_body_forwards():
    body = "A refund?\n-----Original Message-----\nThe lid is off"
    assert clean(join_columns(["FW: Oven", body])).endswith("The lid is off")
    assert clean(join_columns(["Oven", body])) == "Oven\nA refund?"


def test_broken_words_are_whole():
    control, soft, hyphenated, names = bodies("broken-words.csv")
    assert clean(soft) == clean(hyphenated) == without_markup(hyphenated) == control
    assert words(soft) == words(control)
    assert {"microsoft", "germany"} <= set(normalize(names).split())


@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \n  "])
def test_a_line_end_inside_a_name_is_a_space(line_end):
    with (CASES / "wrapped.csv").open() as file:
        control, wrapped = (row["text"].replace("\n", line_end) for row in csv.DictReader(file))
    assert about_message(wrapped, True, str) == unwrap(wrapped) == control


@pytest.mark.parametrize(
    "text",
    [
        "Barack Obama\nHong Kong\nBuenos Aires",
        "apples\npears\nplums",
        "Talks In Hong Kong\nBarack Obama flew in.",
        "Trouble with Google\nThe map is blank.",
        "Bought in Paris\n- Dior sent it.",
        "Name: Al from Leeds\nTown: York.",
    ],
)
def test_lists_and_headings_keep_their_lines(text):
    assert about_message(text, True, str) == unwrap(text) == text


def steps(text):
    """The lines of Python that cleaning runs."""
    count = 0

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        about_message(text, True, str)
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize(
    "unit",
    [
        "Thanks\n",
        "Thanks,\nAl\n",
        "> kiln\nThanks\n",
        "From: a@example.org\nTo: b\nDate: 2025\n\n",
        "From: a@example.org\n",
        "-----Original Message-----\n",
        "Hi,\nOn 1 May 2025, Jo wrote:\n> kiln\n",
        f"{NOTICE}\n\n",
        "<p><title>kiln</p>",
        "kiln-\n",
    ],
)
def test_ten_times_the_text_is_ten_times_the_work(unit):
    steps(unit * 2)  # loads what is loaded once
    assert steps(unit * 1000) < 11 * steps(unit * 100)


def test_a_tuple_is_cleaned_column_by_column():
    row = ("A question.", "On 3 May 2025 at 10:00, Shop <a@example.org> wrote:\nThe kiln is late.")
    assert list(clean_all(strings([row]))) == ["A question.\nThe kiln is late."]


@pytest.mark.parametrize("link", ["", " www.example.org", " [image: a kiln]"])
def test_every_address_of_a_line_goes_whole(link):
    text = f"Ask\njo.li@example.org or\t<al@example.org>,mailto:ed@example.org{link} now @jo"
    assert clean(text).split() == ["Ask", "or", ",", "now", "@jo"]
