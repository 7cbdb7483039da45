"""Parsers and writers of BIF, XMLBIF, Hugin NET and GeNIe XDSL files.

They work on a plain `NetworkDefinition` and import no inference code. `priora.formats` has the
same functions for a `Network`.
"""

from priora.serialization.files import FORMATS, dumps, format_of, load, loads, save

__all__ = ["FORMATS", "dumps", "format_of", "load", "loads", "save"]
