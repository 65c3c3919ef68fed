# Holds the Starlark rules.
