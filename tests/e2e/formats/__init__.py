"""Each format as its real producer writes it, and as a strict consumer reads it.

These are written from the formats' descriptions, and share nothing with the program.
"""
