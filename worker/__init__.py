"""The worker: Celery runs the graphs, and threads of its own sweep and carry out."""
