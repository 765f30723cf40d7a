"""Bongard's chemotactic quadruped, in a static odour field and in a plume."""
