"""Other libraries' arrays. `reading` has the general rules; the rest is one file for each library.

None of these files imports its library until a caller has passed something from it.
"""
