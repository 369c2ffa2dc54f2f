import pytest

from kgstore import Quantity


def quantities(kg, text):
    return [each for each in kg.understand(text).segments if each.kind == "quantity"]


def exactly(value, unit=None):
    return Quantity(value, unit, value, value)


@pytest.mark.parametrize(
    ("amount", "concept", "quantity"),
    [
        ("under $500", "price", Quantity(500, "USD", None, 500)),
        ("over $500", "price", Quantity(500, "USD", 500, None)),
        ("£1.5k or less", "price", Quantity(1500, "GBP", None, 1500)),
        ("less than 20 dollars", "price", Quantity(20, "USD", None, 20)),
        ("between $10 and $20", "price", Quantity(None, "USD", 10, 20)),
        ("€1,200.50", "price", exactly(1200.5, "EUR")),
        ("10-15 kg", "weight", Quantity(None, "kg", 10, 15)),
        ("36 in", "length", exactly(36, "in")),
        ('27"', "length", exactly(27, "in")),
        ("1-1/2 inches", "length", exactly(1.5, "in")),
        ("3/4 in", "length", exactly(0.75, "in")),
        ("2½ ft", "length", exactly(2.5, "ft")),
        ("5 ft 7 in", "length", exactly(67, "in")),
        ("5x7", "size", Quantity(dimensions=(5, 7), units=(None, None))),
        ("30 in. W x 20 in. D", "size", Quantity(unit="in", dimensions=(30, 20), units=("in", "in"))),
        ("2 in x 8 ft", "size", Quantity(dimensions=(2, 8), units=("in", "ft"))),
        ("size 8-10", "size", Quantity(None, None, 8, 10)),
        ("size XL", "size", None),
        ("4.5 cu. ft", "volume", exactly(4.5, "cu ft")),
        ("12 fl oz", "volume", exactly(12, "fl oz")),
        ("3000psi", "pressure", exactly(3000, "psi")),
        ("5Ah", "charge", exactly(5, "Ah")),
        ("16 gauge", "gauge", exactly(16, "gauge")),
        ("18v", "voltage", exactly(18, "V")),
        ("60 watt", "power", exactly(60, "W")),
        ("two pack", "count", exactly(2, "piece")),
        ("ages 7-10", "age", Quantity(None, None, 7, 10)),
        ("16 GB", "storage", exactly(16, "GB")),
        ("15%", "percentage", exactly(15, "%")),
        ("10-day", "duration", exactly(10, "day")),
    ],
)
def test_a_quantity_is_one_segment_with_its_constraint(kg, amount, concept, quantity):
    (found,) = quantities(kg, f"apple {amount} pear")
    assert (found.text, found.concept, found.quantity) == (amount, concept, quantity)


@pytest.mark.parametrize("text", ["2 in 1 shampoo", "2010 in film", "3 in a row", "3 a day"])
def test_a_word_after_a_number_is_not_always_a_unit(kg, text):
    assert [each.quantity.unit for each in quantities(kg, text) if each.quantity.unit] == []


def test_in_is_a_preposition_in_a_sentence(kg):
    assert "30" in [each.text for each in kg.chunk("He scored 30 in March.")]


def test_a_user_adds_a_unit_and_another_spelling_of_it(kg, hardware):
    for text in ("1.28 GPF toilets", "1.28 gallons per flush"):
        (found,) = quantities(hardware, text)
        assert (found.concept, found.quantity) == ("flush volume", exactly(1.28, "gpf"))
    assert quantities(kg, "1.28 gpf")[0].concept == "number"
