"""Other libraries' arrays. An array is read rightly, or refused with the cause and a way out.

`reading` is the way in. It has the general rules, with `memory` for finding the elements, and
`libraries` for the arrays that need more. `metadata` is what the elements stand for, and `matching`
checks that against a call.
None of these files imports its library until a caller has passed something from it.
"""
