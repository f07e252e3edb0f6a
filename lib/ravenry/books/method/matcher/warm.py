"""Importing this module loads the matcher's kernels, compiling them first if they are not in the cache."""

import pandas  # noqa: F401  pyarrow imports it on first use, in every worker

from ravenry.books.method.matcher.corrected import CorrectedMatcher
from ravenry.books.method.matcher.published import PublishedMatcher

PublishedMatcher(["a b"], 2, 1).match("a b")
CorrectedMatcher(["a b"], 2).match("a b")
