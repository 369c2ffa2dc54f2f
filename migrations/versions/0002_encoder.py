"""The sentence encoder that a store's word vectors were distilled from."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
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
