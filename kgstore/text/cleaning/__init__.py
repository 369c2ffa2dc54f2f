"""The one cleaner, for building and for questions alike. It finds the message in a text."""

from kgstore.text.cleaning.edits import Message
from kgstore.text.cleaning.message import clean, clean_all, find_message, without_markup

__all__ = ["Message", "clean", "clean_all", "find_message", "without_markup"]
