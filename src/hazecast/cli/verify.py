"""`hazecast verify`: how good a set of forecasts was."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from hazecast.cli import options

commands = typer.Typer()


@commands.command()
def verify(
    forecasts: Annotated[
        Path,
        typer.Argument(metavar="FORECASTS", help="A table of forecasts, a folder of them, or a backtest's folder."),
    ],
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="The measurements.")],
    out: Annotated[Path | None, typer.Option("--out", metavar="DIR", help="Write the tables and a page.")] = None,
    standard: options.StandardId = None,
    area: Annotated[
        str | None, typer.Option("--area", metavar="NAME", help="The forecasts' name for the city.")
    ] = None,
    variable: Annotated[str | None, typer.Option("--variable", help="What a column named value forecasts.")] = None,
    forecast_stamp: Annotated[
        Literal["start", "end"],
        typer.Option("--forecast-stamp", help="Whether a forecast's stamp starts or ends its hour."),
    ] = "end",
    seed: Annotated[int, typer.Option("--seed", min=0, help="For the intervals.")] = 0,
    timezone: options.Timezone = None,
    stamp: options.Stamp = None,
    unit: options.Units = None,
    column: options.Columns = None,
    rename: options.Renames = None,
    date_order: options.DateOrder = None,
) -> None:
    """Score forecasts against measurements, beside persistence and climatology."""
    from hazecast.report.verification import summary
    from hazecast.workflows import verify as workflow

    verification = workflow.verify(
        forecasts,
        files,
        standard=standard,
        area=area,
        variable=variable,
        forecast_stamp=forecast_stamp,
        options=options.read_options(timezone, stamp, unit, column, rename, date_order),
        seed=seed,
    )
    if out:
        workflow.save(verification, out)
    for note in verification.notes:
        typer.echo(f"Note: {note}", err=True)
    typer.echo(summary(verification))
    typer.echo(
        f"\nWrote {out / workflow.PAGE} and its tables."
        if out
        else "\nFor every lead, station and season, add --out DIR."
    )
