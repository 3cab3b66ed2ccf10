"""How the names begin of the variables that would lead a test to the developer's own accounts."""

_PROVIDERS = ("ANTHROPIC_", "GEMINI_", "GOOGLE_", "OLLAMA_", "OPENAI_")
READ_BY_US = ("COUNTERSIGN_", "LANGCHAIN_", "LANGSMITH_", *_PROVIDERS)
