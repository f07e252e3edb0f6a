"""Grammar minimal pairs, after Zorro and UnMasked (Huebner, Sulem, Fisher and Roth, 2021)."""
