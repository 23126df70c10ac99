"""`audit` and `emulate`: both intercept torch's own calls, and hold them against a chip."""
