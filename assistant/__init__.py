"""The core of Countersign. It knows nothing of Flask, Celery or the command line."""
