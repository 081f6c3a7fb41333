"""Which steps drove a prediction, and which known sequences are most like this one."""

from pathkern.explanations._explain import Explanation, explain

__all__ = ["Explanation", "explain"]
