import typer

app = typer.Typer(help="To be written.", no_args_is_help=True)
