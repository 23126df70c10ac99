"""accelerate(): our kernels in the place of torch's own, with torch's answers."""
