"""An operator's call, from the caller's arguments to the core's checks and back to words."""
