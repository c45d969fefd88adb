"""The names that each release has, and their signatures, as the real releases showed them."""
