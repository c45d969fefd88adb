"""Loading what fluid saved."""
