"""What a delegate may see and decide."""
