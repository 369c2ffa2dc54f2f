"""The sentence encoder that a store's word vectors were distilled from."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_COMMENTS = {
    "kg_entity.kind": (
        "article, target (linked to, with no text), synset, record, text (a document) or field (a term of documents)."
    ),
    "kg_alias.source": (
        "title, redirect, anchor, disambiguation, short, lemma, record, user, or field (the user's documents)."
    ),
    "kg_phrase.discovered": "Whether it was found in the user's documents, rather than named by a source.",
    "kg_evidence.pattern": (
        "From text: definition, qualifier, category, is a, apposition, such as, including, especially, like, "
        "and other, named, usage, head word or neighbours. Otherwise: parent, record, imported or added."
    ),
}


def upgrade() -> None:
    for column, comment in _COMMENTS.items():
        op.execute(f"COMMENT ON COLUMN {column} IS $${comment}$$")
    op.create_table(
        "kg_citation",
        sa.Column("entity_id", sa.Integer(), nullable=False, comment="The entity referred to."),
        sa.Column("texts", sa.Integer(), nullable=False, comment="The texts that refer to it."),
        sa.Column(
            "links", sa.Integer(), nullable=False, comment="Those of them that have an editor's link to it."
        ),
        comment="How many texts refer to an entity, among those that the store knows only from a knowledge table.",
    )
    op.create_table(
        "kg_encoder_file",
        sa.Column("name", sa.String(), nullable=False, comment="Its path in the encoder's folder."),
        sa.Column("content", sa.LargeBinary(), nullable=False, comment="Its bytes."),
        comment="The files of the sentence encoder, which embeds labels with no network.",
    )
    op.create_table(
        "kg_piece_vector",
        sa.Column("id", sa.Integer(), nullable=False, comment="The tokenizer's number for the piece."),
        sa.Column(
            "vector", sa.ARRAY(sa.REAL()), nullable=False, comment="The encoder's vector for it alone."
        ),
        comment="Embeddings of the pieces of words, for words that the store lacks.",
    )
    op.create_table(
        "kg_text",
        sa.Column(
            "number",
            sa.Integer(),
            nullable=False,
            comment="A dense number from 0. It may change in a later build; the id does not.",
        ),
        sa.Column(
            "id", sa.String(), nullable=False, comment="The user's own id, or else one made from the content."
        ),
        sa.Column("title", sa.String(), nullable=True, comment="Its title or subject."),
        sa.Column("text", sa.String(), nullable=False, comment="Its body after cleaning, without the title."),
        sa.Column(
            "source", sa.String(), nullable=False, comment="The name of the file or folder that it came from."
        ),
        sa.Column(
            "entity_id",
            sa.Integer(),
            nullable=False,
            comment="The entity that stands for it. Documents of the same content share one.",
        ),
        sa.Column("digest", sa.BigInteger(), nullable=False, comment="Its content, as in kg_document."),
        comment="The user's own documents. Articles and records are not among them.",
    )
    op.create_table(
        "kg_mention",
        sa.Column(
            "text_id",
            sa.Integer(),
            nullable=False,
            comment="The entity that stands for the document, as in kg_text.",
        ),
        sa.Column(
            "start",
            sa.Integer(),
            nullable=False,
            comment="Its offset in code points, in the title, a newline and the body.",
        ),
        sa.Column("end", sa.Integer(), nullable=False, comment="The offset after it."),
        sa.Column("term", sa.String(), nullable=False, comment="The normalised term."),
        sa.Column(
            "entity_id", sa.Integer(), nullable=True, comment="The entity that it names, where that is known."
        ),
        sa.Column("sense_id", sa.Integer(), nullable=True, comment="Its sense, where that is known."),
        comment="The terms in the user's documents, and what each means there.",
    )
    op.create_table(
        "kg_kind",
        sa.Column("sense_id", sa.Integer(), nullable=False, comment="A sense in kg_mention."),
        sa.Column("concept", sa.String(), nullable=False, comment="The normalised concept."),
        sa.Column(
            "steps",
            sa.Integer(),
            nullable=False,
            comment="The fewest steps up to it; 0 for the sense's own term.",
        ),
        comment="Everything that a mentioned sense is a kind of, at any distance.",
    )
