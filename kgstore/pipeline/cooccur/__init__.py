"""Counting what each term and sense occurs with."""
