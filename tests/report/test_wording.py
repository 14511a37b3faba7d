from string import Formatter

import pytest

from hazecast.core.errors import InputError
from hazecast.core.notes import Note
from hazecast.outlook import daily_outlook
from hazecast.report.bulletin import bulletin
from hazecast.report.wording import Wording, catalogue
from hazecast.standards import STANDARDS
from tests.outlook.cases import forecast_after, measured
from tests.report.catalogue import SOURCE, in_python, in_templates


def fields(template):
    return {(name, form) for _, name, form, _ in Formatter().parse(template) if name}


def test_the_page_and_the_outlook_are_wholly_translated():
    modules = ("advice", "bulletin", "forecast", "quality", "skill", "summary", "wording")
    sources = [*(SOURCE / "report" / f"{name}.py" for name in modules), *(SOURCE / "outlook").glob("*.py")]
    wanted = {*in_python(sources), *in_templates(), *(standard.title for standard in STANDARDS.values())}
    assert len(wanted) > 150
    assert wanted - set(catalogue("zh")) == set()


def test_translations_keep_their_fields():
    for english, chinese in catalogue("zh").items():
        assert fields(chinese) == fields(english.replace("{month_name}", "{month}")), english


def test_notes_are_translated_by_template_and_users_text_is_not():
    say = Wording("zh")
    assert say.note(Note("recent {weather}", weather=Note("wind"))) == "近期的风"
    assert say.note(Note("Highest: {station}", station="wind {x}")) == "最高：wind {x}"
    assert say.note(Note("Nobody translated {this}.", this="that")) == "Nobody translated that."
    assert say.note("wind") == "wind"


def test_an_unknown_language_lists_the_known_ones():
    with pytest.raises(InputError, match="en, zh"):
        Wording("../fr")


@pytest.fixture
def episode():
    """Issued on a Monday evening: two heavy days, and then clean air."""
    history = measured(stations=("东四",), pm25=[50] * 18)
    by_lead = [[50]] * 6 + [[200]] * 48 + [[20]] * 210
    return daily_outlook(forecast_after(history, pm25=by_lead), history, "cn")


def test_the_bulletin_gives_warning_days_trend_and_advice(episode):
    lines = bulletin(episode, "cn", notes=["No weather."]).splitlines()
    assert lines[0] == "Air-quality outlook for 东四"
    assert "Orange warning: Tue 2 Jan to Wed 3 Jan" in lines
    assert "Tue 2 Jan: Heavily polluted, AQI 250 (250–250), mainly PM2.5" in lines
    assert "The air clears on Thu 4 Jan." in lines
    assert lines[lines.index("Advice for Tue 2 Jan") + 1].startswith("Move exercise indoors")
    assert "No weather." in lines


def test_the_bulletin_in_chinese(episode):
    assert "1月2日（周二）：重度污染，AQI 250（250–250），首要污染物为PM2.5" in bulletin(episode, "cn", "zh")
