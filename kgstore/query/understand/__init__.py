"""Short text understanding and its applications.

It follows chapters 6 and 7 of Simoncic, "Concept Aware Co-occurrence and its Applications" (2015).
"""
