"""A catalogue's own headers and cells, which a filter must spell exactly."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "kg_cell",
        sa.Column("product", sa.String(), nullable=False, comment="The key of the row's record."),
        sa.Column("header", sa.String(), nullable=False, comment="The column, as the catalogue spells it."),
        sa.Column("role", sa.String(), nullable=False, comment="id, name, category, facet or price."),
        sa.Column(
            "content",
            sa.String(),
            nullable=False,
            comment="The cell as it is written, or one item of a list.",
        ),
        sa.Column("is_item", sa.Boolean(), nullable=False, comment="Whether the cell is a list."),
        sa.Column(
            "value",
            sa.String(),
            nullable=True,
            comment="The key of a category or facet's value that it gives.",
        ),
        comment="The cells of a catalogue that a filter can test. A later row with the same id replaces them.",
    )
    op.execute("COMMENT ON COLUMN kg_correction.kind IS 'edge, alias, sense or term.'")
    op.execute(
        "COMMENT ON TABLE kg_working IS "
        "'What the build worked out on the way, so that an extension need not work it out again.'"
    )
