"""The commands' work on values in memory, with results that can be saved, drawn and loaded.

Nothing here imports a plotting or file library until a result is drawn or saved.
"""
