import gzip
import struct

import pytest

from kgstore.errors import InputError
from kgstore.sources.vectors import read_vectors

WORD2VEC = "2 2\nnew_york 1 -0.5 \nENTITY/Red_fox 2.5e-1 3\n"
BINARY = b"2 2\nnew_york " + struct.pack("<2f", 1, -0.5) + b"\nENTITY/Red_fox " + struct.pack("<2f", 0.25, 3)


@pytest.mark.parametrize(
    "content",
    [
        WORD2VEC,
        WORD2VEC.partition("\n")[2],
        "new_york\t1 -0.5\r\nENTITY/Red fox\t0.25 3\r\n",
        "new_york 1 -0.5\nENTITY/Red fox 0.25 3\n",
        BINARY,
        gzip.compress(BINARY + b"\n", mtime=0),
    ],
)
def test_every_flavour(write, content):
    vectors = list(read_vectors(write("v", content)))
    assert [(kind, name, list(vector)) for kind, name, vector in vectors] == [
        ("word", "new_york", [1, -0.5]),
        ("entity", "Red fox", [0.25, 3]),
    ]
    assert {vector.dtype.name for *_, vector in vectors} == {"float32"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (BINARY[:-1], "cut short at vector 2"),
        ("3 2\na 1 2\n", "1 of 3 vectors"),
        ("a 1 2\nb 1\n", "line 2"),
        ("a 1 2\nb 1 nan\n", "line 2"),
        ("1 999999\n", "over the limit"),
        ("", "holds no vector"),
    ],
)
def test_broken_files(write, content, message):
    with pytest.raises(InputError, match=message):
        list(read_vectors(write("v", content)))
