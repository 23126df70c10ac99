"""accelerate(): our kernels in the place of torch's own, with torch's answers.

It is outside pyascend.torch so that the `run` command need not import that, and torch's compiler.
"""
