"""Reproductions of the experiments of Bongard (2002) and of Gallagher & Beer (1999)."""

PAPERS = ("bongard-2002", "gallagher-beer-1999")
