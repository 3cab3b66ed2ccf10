"""The tools that only read. Every command loads them, so none may import LangChain."""
