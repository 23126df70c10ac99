from enum import IntFlag

class Layout(IntFlag):
    ROW_MAJOR = 0
    LIKE_INPUTS = 1
    LIKE_INPUT_IN_STEPS = 2
