"""When a system returns to where it has been: recurrence measures, and the recurrence plot."""

from fnnfast.dynamics.recurrences.measures import Recurrence, recurrence

__all__ = ["Recurrence", "recurrence"]
