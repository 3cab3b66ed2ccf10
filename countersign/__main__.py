from worker.garbage import collect_seldom


def main() -> None:
    """Most of a command's time goes into its imports, and into collections that walk them."""
    collect_seldom()
    from countersign import cli

    collect_seldom()
    cli.main()


if __name__ == "__main__":
    main()
