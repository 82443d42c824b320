"""Finding rows that belong together, and so must stay on one side of a split."""

from genesift.data.groups.finder import Groups, find_groups, subject_columns
from genesift.data.groups.names import names_subjects

__all__ = ["Groups", "find_groups", "names_subjects", "subject_columns"]
