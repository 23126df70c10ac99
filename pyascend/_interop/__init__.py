"""Other libraries' arrays. An array is read rightly, or refused with the cause and a way out.

`reading` is the way in. It has the general rules, with `memory` for finding the elements and
`meaning` for what they stand for. The rest is one file for each library that needs more.
None of these files imports its library until a caller has passed something from it.
"""
