"""The sentence encoder that a store's word vectors were distilled from."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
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
