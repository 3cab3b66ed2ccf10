from assistant.service import Service


def check_due(service: Service) -> None:
    """Safe to call at any time, from any number of workers."""
