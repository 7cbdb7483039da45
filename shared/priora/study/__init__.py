"""A study says what to learn from a cohort. Each section has a schema and a frozen dataclass.

The schemas' upper limits on counts and lengths only bound what one request can cost.
"""

from priora.study.definition import (
    Study,
    StudySchema,
    load_study,
    read_study,
    study_size,
    valid_name,
)

__all__ = ["Study", "StudySchema", "load_study", "read_study", "study_size", "valid_name"]
