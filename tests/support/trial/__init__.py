"""A kind of action that the product knows nothing of."""
