"""CDS Hooks 2.0: a `patient-view` service for each promoted model that maps to FHIR."""
