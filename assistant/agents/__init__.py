"""The supervisor and its specialists. Only this package imports LangChain."""
