"""The fitted default model: from a history, and perhaps weather ahead, to a forecast."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from hazecast.core.clock import STEPS_PER_DAY, Step
from hazecast.core.forecast import HORIZON, Forecast
from hazecast.core.observations import Observations, locate
from hazecast.core.variables import WEATHER
from hazecast.core.weather import WeatherForecast
from hazecast.features.cases import Cases
from hazecast.features.channels import CAUSES
from hazecast.features.layout import Layout, compress, expand
from hazecast.features.network import evenly
from hazecast.features.runs import Run, runs_for
from hazecast.features.scene import Scene
from hazecast.models.base import Targets
from hazecast.models.default.adaptation import Replay, adapted, with_chemistry
from hazecast.models.default.notes import weather_notes
from hazecast.models.default.pollutant import Pollutant
from hazecast.models.default.question import Folds, Question
from hazecast.models.distribution import MEDIAN, Dependence, assemble, interpolation

# Beyond 72 hours only days are published, so every third hour is computed and the rest interpolated.
LEADS: dict[Step, np.ndarray] = {"hour": np.r_[1:73, 75:265:3], "day": np.arange(1, 11)}
EXPLAINED_LEADS: dict[Step, np.ndarray] = {"hour": np.r_[1, 6:73:6, 81:265:9, 264], "day": np.arange(1, 11)}
REPLAY_LEADS: dict[Step, np.ndarray] = {"hour": np.array([4, 11, 22, 31, 41, 50]), "day": np.array([1, 2, 4, 7])}
REPLAY_DAYS: dict[Step, int] = {"hour": 28, "day": 56}
REHEARSAL_LEADS: dict[Step, np.ndarray] = {"hour": np.arange(2, 49, 2), "day": np.arange(1, 5)}
SCENE_DAYS: dict[Step, int] = {"hour": 90, "day": 150}  # The replay, and the longest window before it.

# The matrices are small: more BLAS threads only spin.
one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


@dataclass(frozen=True)
class FittedDefault:
    """A model for each target variable, pooled over stations.

    Attributes
    ----------
    dependence : Of the errors without weather ahead, and with it.
    caution : Widens the ranges of a model that has seen little.
    """

    targets: Targets
    layout: Layout
    folds: Folds
    pollutants: tuple[Pollutant, ...]
    dependence: tuple[Dependence, ...]
    caution: float

    @one_thread
    def predict(
        self, history: Observations, issue_time: pd.Timestamp, weather: WeatherForecast | None = None
    ) -> Forecast:
        step = self.layout.step
        scene, runs = self._scene(history, weather, max(len(history) - SCENE_DAYS[step] * STEPS_PER_DAY[step], 0))
        stations = locate(self.targets.stations, scene.stations, "station")
        now, leads = len(scene.record), LEADS[step]
        past = np.maximum(now - scene.per_day * np.arange(REPLAY_DAYS[step], 0, -1), 0)
        live, replayed = Cases.grid(np.array([now]), stations, leads), Cases.grid(past, stations, REPLAY_LEADS[step])
        question = self._question(scene, Cases.joined(live, replayed), runs, weather)
        question.fold[: len(live)] = -1
        answers = [self._answer(question, *pair, len(stations)) for pair in self._models()]
        knots = interpolation(np.arange(1, HORIZON[step] + 1), leads).T @ np.stack([knots for knots, _ in answers], 1)
        trusted = question.trust(self.pollutants[0])[: len(live)].reshape(len(stations), -1)
        dependence = self.dependence[-1 if trusted[:, : 2 * scene.per_day].mean() > 0.5 else 0]
        forecast = assemble("default", issue_time, step, self.targets, knots, dependence)
        drivers = {cause: np.stack([effects[cause] for _, effects in answers], axis=1) for cause in answers[0][1]}
        if weather is None or question.ahead is None:
            return replace(forecast, drivers=drivers)
        ahead = question.ahead[np.arange(len(live))]
        nearest = np.searchsorted(leads, np.arange(1, HORIZON[step] + 1))
        conditions = {
            name: values.reshape(len(stations), -1)[:, nearest]
            for name, values in ahead.fields.items()
            if name in WEATHER
        }
        notes = weather_notes(ahead, live, self.layout, self.targets)
        return replace(forecast, drivers=drivers, conditions=conditions, notes=notes)

    def rehearsals(self, history: Observations, weather: WeatherForecast | None = None) -> Iterator[Forecast]:
        """Yield short forecasts for past issues at a few stations, each by a member that did not see its outcome."""
        scene, runs = self._scene(history, weather)
        cases, shape = rehearsal_cases(scene)
        question = self._question(scene, cases, runs, weather)
        leads = REHEARSAL_LEADS[self.layout.step]
        knots = []
        for variable, model in self._models():
            series = scene.series(variable)
            knots.append(self._concentrations(question.knots(variable, series, model), series.level(cases)))
        by_issue = np.stack([part.reshape(*shape, -1) for part in knots], axis=2)
        by_issue = interpolation(np.arange(1, leads[-1] + 1), leads).T @ by_issue
        targets = Targets(tuple(scene.stations[row] for row in np.unique(cases.station)), self.targets.variables)
        dependence = self.dependence[-1 if weather else 0]
        for issue, quantiles in zip(np.unique(cases.issue), by_issue, strict=True):
            yield assemble("default", scene.record.edges[issue], self.layout.step, targets, quantiles, dependence)

    def retargeted(self, targets: Targets) -> "FittedDefault":
        kept = locate(targets.variables, self.targets.variables, "variable").tolist()
        pollutants, dependence = tuple(self.pollutants[k] for k in kept), tuple(d.among(kept) for d in self.dependence)
        return replace(self, targets=targets, pollutants=pollutants, dependence=dependence)

    def _scene(self, history: Observations, weather: WeatherForecast | None, first: int = 0) -> tuple[Scene, list[Run]]:
        stations = tuple(dict.fromkeys(self.layout.stations + self.targets.stations))
        runs = runs_for(history.window(first, len(history)), stations, weather)
        return Scene(history, self.layout, stations, runs, first), runs

    def _models(self) -> Iterator[tuple[str, Pollutant]]:
        return zip(self.targets.variables, self.pollutants, strict=True)

    def _question(self, scene: Scene, cases: Cases, runs: list[Run], weather: WeatherForecast | None) -> Question:
        fold = self.folds.of(scene, cases)
        if weather is None:
            return Question(scene, cases, fold)
        return Question(scene, cases, fold, scene.ahead(cases, runs, debias=not weather.observed), weather.observed)

    def _answer(
        self, question: Question, variable: str, model: Pollutant, stations: int
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Return one variable's live quantiles by (station, lead, knot), and its drivers by (station, lead)."""
        step, cases, series = self.layout.step, question.cases, question.scene.series(variable)
        live = question.fold < 0
        columns, trust, level = question.columns(variable, series, model), question.trust(model), series.level(cases)
        answers = model.knots(columns, question.fold, trust)

        def parts(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            tail = values.shape[1:]
            return values[live].reshape(stations, -1, *tail), values[~live].reshape(
                REPLAY_DAYS[step], stations, -1, *tail
            )

        knots, replayed = parts(answers)
        replay = Replay(replayed, parts(series.outcome(cases))[1], REPLAY_LEADS[step] / series.per_day)
        own_median = knots[..., MEDIAN]
        if question.ahead and variable in question.ahead.fields:
            chemistry, past_chemistry = parts(compress(question.ahead.fields[variable]) / level - 1)
            knots, replay = with_chemistry(knots, chemistry, replay, past_chemistry)
        explained = np.isin(LEADS[step], EXPLAINED_LEADS[step])
        rows = np.flatnonzero(np.tile(explained, stations))
        causes = ("recent", "season", *dict.fromkeys(CAUSES[name] for name in self.layout.past))
        shifts = model.contributions({name: column[rows] for name, column in columns.items()}, trust[rows], causes)
        effects = dict(zip(causes, shifts.reshape(len(causes), stations, -1), strict=True))
        if question.ahead and not question.ahead.fields.keys().isdisjoint(self.targets.variables):
            effects["chemistry"] = (knots[..., MEDIAN] - own_median)[:, explained]
        knots, level = adapted(knots, LEADS[step] / series.per_day, parts(trust)[0], replay), parts(level)[0]
        median, scale = 1 + knots[:, explained, MEDIAN], level[:, explained]
        spread_out = interpolation(np.arange(1, HORIZON[step] + 1), EXPLAINED_LEADS[step])
        drivers = {
            cause: (expand(scale * median) - expand(scale * (median - shift))) @ spread_out
            for cause, shift in effects.items()
        }
        return self._concentrations(knots, level), drivers

    def _concentrations(self, knots: np.ndarray, level: np.ndarray) -> np.ndarray:
        median = knots[..., [MEDIAN]]
        return expand(level[..., None] * (1 + median + self.caution * (knots - median)))


def rehearsal_cases(scene: Scene, leads: np.ndarray | None = None) -> tuple[Cases, tuple[int, int, int]]:
    """Return past cases spread over the last two years, at the issue's hour, and their (issue, station, lead) shape."""
    now, hourly = len(scene.record), scene.layout.step == "hour"
    leads = REHEARSAL_LEADS[scene.layout.step] if leads is None else leads
    days = np.arange(min(now // scene.per_day - 2, 730), 1 if hourly else 3, -1)
    issues = now - scene.per_day * evenly(days, 120)
    stations = evenly(range(len(scene.layout.stations)), 4 if hourly else 16)
    return Cases.grid(issues, stations, leads), (len(issues), len(stations), len(leads))
