"""From a rule list to the branches of a function that gives the same answers with fewer tests.

`prune` and `share` keep the rule that decides each row; `reorder` keeps only its label.
"""

from rulec.codegen.passes.prune import prune
from rulec.codegen.passes.reorder import reorder
from rulec.codegen.passes.share import share

__all__ = ["prune", "reorder", "share"]
