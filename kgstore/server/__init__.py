"""The HTTP service. It only carries questions to a `Store`, and their answers back."""
