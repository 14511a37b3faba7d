import typer

commands = typer.Typer()
studies = typer.Typer()
