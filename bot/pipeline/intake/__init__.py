"""Turns a stored delivery into changes of runs. An event is a hint: what matters is fetched fresh."""
