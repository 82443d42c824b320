"""Finding rows that belong together, and so must stay on one side of a split."""

from genesift.data.groups.finder import Groups, find_groups
from genesift.data.groups.names import names_subjects
from genesift.data.groups.numbered import subject_columns

__all__ = ["Groups", "find_groups", "names_subjects", "subject_columns"]
