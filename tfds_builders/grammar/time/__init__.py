"""The grammar of scenes with time. `Narrator` lets any phrase speak of it."""
