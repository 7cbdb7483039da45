"""The validation report: a JSON document, and an HTML page rendered from it."""
