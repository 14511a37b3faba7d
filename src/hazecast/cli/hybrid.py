import typer

studies = typer.Typer()
