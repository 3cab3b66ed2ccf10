"""From an approval to a receipt: carrying out an action's steps, each once."""
