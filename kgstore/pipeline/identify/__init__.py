"""Settling entities, keys and aliases."""
