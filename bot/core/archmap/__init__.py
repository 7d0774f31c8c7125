"""The architecture map: which file imports which.

`scan` lists what one file asks for, from its content alone, so it can be cached by blob.
`resolve` turns those names into files.
"""

from bot.core.archmap.model import ArchMap
from bot.core.archmap.slices import slice_for

__all__ = ["ArchMap", "slice_for"]
