"""The JSON that the API and the commands give out. These shapes are public."""
