"""An outlook in sentences: what the page, the bulletin and the dashboard say first."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import pandas as pd

from hazecast.core.notes import Note, listed
from hazecast.outlook import DEFAULT_TIERS, Outlook
from hazecast.report.advice import ADVICE, sensitive_to
from hazecast.report.wording import Wording
from hazecast.standards import Level, Standard

Day = Any  # A row of the outlook's table, as a named tuple.

NOON = 12
SENSITIVE_AFFECTED = 2  # The `Level.health` from which sensitive people should take care.
UNLIKELY = 0.05


@dataclass(frozen=True)
class Alert:
    """One warning tier, and the sentence that says when and where it holds."""

    tier: str
    title: str
    text: str


@dataclass(frozen=True, eq=False)
class Summary:
    """The first model's rows of an outlook, in one language."""

    outlook: Outlook
    standard: Standard
    say: Wording

    @cached_property
    def table(self) -> pd.DataFrame:
        table = self.outlook.table
        return table[table["model"].isin(table["model"].head(1))]

    @cached_property
    def stations(self) -> list[str]:
        return list(self.table["station"].unique())

    @property
    def place(self) -> str | None:
        """The area or the only station. Without one, each day is that of its worst station."""
        if self.outlook.area in self.stations:
            return self.outlook.area
        return self.stations[0] if len(self.stations) == 1 else None

    @property
    def title(self) -> str:
        if self.place:
            return self.say("Air-quality outlook for {place}", place=self.place)
        if self.stations:
            return self.say("Air-quality outlook for {count:,} stations", count=len(self.stations))
        return self.say("Air-quality outlook")

    @property
    def issued(self) -> str:
        """Name the issue time, the standard with its editions, and the model."""
        editions = [edition for edition in self.standard.editions if edition.name in set(self._focus["standard"])]
        return self.say(
            "Issued {time} · {standard} ({sources}) · model: {model}",
            time=self.say.time(self.days[0].issue_time),
            standard=self.say(self.standard.title),
            sources=self.say.join(f"{edition.name}, {edition.source}" for edition in editions),
            model=self.say.model(self.days[0].model),
        )

    @cached_property
    def _focus(self) -> pd.DataFrame:
        return self.table[self.table["station"] == self.place] if self.place else self.table

    @cached_property
    def days(self) -> list[Day]:
        rows = self._focus.sort_values(["lead_day", "aqi", "aqi_high"], ascending=[True, False, False])
        return list(rows.drop_duplicates("lead_day").itertuples())

    @property
    def main_day(self) -> Day:
        """Today until noon, and then tomorrow."""
        return self.days[min(int(self.days[0].issue_time.hour >= NOON), len(self.days) - 1)]

    def level(self, day: Day) -> Level:
        return self.standard.levels[day.level - 1]

    def name(self, day: Day) -> str:
        """Call a day "Today", "Tomorrow" or by its weekday."""
        return {0: self.say("Today"), 1: self.say("Tomorrow")}.get(day.lead_day) or self.say.weekday(day.date)

    def primary(self, day: Day) -> str:
        return self.say.variable(day.primary) if isinstance(day.primary, str) and day.primary else ""

    def reasons(self, day: Day) -> list[tuple[str, str]]:
        """Return each of a day's drivers as its effect and its cause. One stored as plain text is all cause."""
        parts = [
            (reason.fields["effect"], reason.fields["cause"]) if isinstance(reason, Note) else ("", reason)
            for reason in self.outlook.reasons.get((day.station, day.date), ())
        ]
        return [(str(effect), str(self.say.note(cause))) for effect, cause in parts]

    def describe(self, day: Day) -> str:
        """State a day's level, index, range and primary pollutant."""
        text = self.say(
            "{level}, AQI {aqi} ({low}–{high})",
            level=self.say.level(self.level(day)),
            aqi=day.aqi,
            low=day.aqi_low,
            high=day.aqi_high,
        )
        if self.primary(day):
            text = self.say("{text}, mainly {pollutant}", text=text, pollutant=self.primary(day))
        return text if self.place else self.say("{text}, at {station}", text=text, station=day.station)

    def headline(self) -> list[str]:
        """Say how the stations differ on the main day, how the air changes after it, and if a heavy day is coming."""
        return [*self._spread(), *self._trend(), self._heavy_days(), *self._station_warnings()]

    def _spread(self) -> list[str]:
        rows = self.table[(self.table["date"] == self.main_day.date) & (self.table["station"] != self.outlook.area)]
        if rows["aqi"].nunique() < 2:
            return []
        best, worst = rows.iloc[rows["aqi"].argmin()], rows.iloc[rows["aqi"].argmax()]
        return [
            self.say(
                "Stations range from AQI {low} at {best} to {high} at {worst}.",
                low=best["aqi"],
                best=best["station"],
                high=worst["aqi"],
                worst=worst["station"],
            )
        ]

    def _trend(self) -> list[str]:
        say, later = self.say, [day for day in self.days if day.lead_day >= self.main_day.lead_day]
        peak = max(later, key=lambda day: (day.level, day.aqi if day.level > self.main_day.level else 0))
        sentences = []
        if peak.level > self.main_day.level:
            sentences.append(
                say("The worst day is {date}: {text}.", date=say.date(peak.date), text=self.describe(peak))
            )
        clear = [day for day in later if day.lead_day > peak.lead_day and self.level(day).health < SENSITIVE_AFFECTED]
        if self.level(peak).health >= SENSITIVE_AFFECTED and clear:
            sentences.append(say("The air clears on {date}.", date=say.date(clear[0].date)))
        return sentences or [say("No worse level is forecast up to {date}.", date=say.date(later[-1].date))]

    def _station_warnings(self) -> list[str]:
        warned = _warned(self.table)["station"].unique().tolist()
        if self.place and warned and self.place not in warned:
            return [self.say("The area has no warning, but a tier is reached at {stations}.", stations=listed(warned))]
        return []

    def _heavy_days(self) -> str:
        rows = self._focus
        if called := sorted(set(rows.loc[rows["heavy"], "date"])):
            return self.say("Prepare for heavy pollution: {dates}.", dates=self.spans(called))
        likeliest = rows.iloc[rows["p_heavy"].argmax()]
        if likeliest["p_heavy"] < UNLIKELY:
            return self.say("Heavy pollution is unlikely on any day.")
        return self.say(
            "No heavy day is called. The highest chance is {chance}, on {date}.",
            chance=self.say.chance(likeliest["p_heavy"]),
            date=self.say.date(likeliest["date"]),
        )

    def spans(self, dates: list[str]) -> str:
        """Spell sorted dates, with each unbroken run as its two ends."""
        numbered = groupby(enumerate(dates), key=lambda pair: pd.Timestamp(pair[1]).toordinal() - pair[0])
        runs = [[date for _, date in run] for _, run in numbered]
        return self.say.join(self.say.span(run[0], run[-1]) for run in runs)

    def tier(self, day: Day) -> str:
        return self._tier_title(day.warning) if isinstance(day.warning, str) and day.warning else ""

    def _tier_title(self, tier: str) -> str:
        titles = {
            "yellow": self.say("Yellow warning"),
            "orange": self.say("Orange warning"),
            "red": self.say("Red warning"),
        }
        return titles.get(tier) or self.say("Warning: {tier}", tier=tier)

    def alerts(self) -> list[Alert]:
        """List the warnings, gravest first: the place's own, or without a place those of any station."""
        rank = {tier.name: position for position, tier in enumerate(DEFAULT_TIERS)}
        alerts = []
        for tier, warned in _warned(self._focus).groupby("warning"):
            text = self.spans(sorted(set(warned["date"])))
            if not self.place:
                text = self.say("{text}, at {station}", text=text, station=listed(list(warned["station"].unique())))
            alerts.append(Alert(str(tier), self._tier_title(str(tier)), text))
        return sorted(alerts, key=lambda alert: -rank.get(alert.tier, -1))

    def advice(self, day: Day) -> list[str]:
        """Advise everyone, and then the people who are sensitive to the day's primary pollutant."""
        health, say = self.level(day).health, self.say
        everyone, sensitive = say.note(ADVICE[health].everyone), say.note(ADVICE[health].sensitive)
        if health < SENSITIVE_AFFECTED:
            return [say.sentences([everyone, sensitive])]
        who = say.note(sensitive_to(day.primary))
        return [str(everyone), say("Sensitive people ({who}): {advice}", who=who, advice=sensitive)]

    def sensitive_groups(self) -> list[str]:
        """Name who is sensitive to each primary pollutant of the outlook."""
        groups: dict[Note, list[str]] = {}
        for day in self.days:
            if (label := self.primary(day)) and label not in groups.setdefault(sensitive_to(day.primary), []):
                groups[sensitive_to(day.primary)].append(label)
        return [
            self.say("Sensitive to {pollutants}: {who}.", pollutants=self.say.join(labels), who=self.say.note(who))
            for who, labels in (groups or {sensitive_to(""): [self.say("air pollution")]}).items()
        ]


def _warned(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["warning"].fillna("") != ""]
