"""FHIR R4: the `$predict` operation, and the parsing of resources."""
