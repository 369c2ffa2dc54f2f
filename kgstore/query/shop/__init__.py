"""What a shopper asks for: categories, facets, quantities and spelling. `understand` puts them together."""
