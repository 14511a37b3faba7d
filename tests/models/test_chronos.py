"""Chronos-2 through its real library, on a tiny untrained copy, so that nothing is downloaded."""

import numpy as np
import pytest

import hazecast
from hazecast.core.forecast import QUANTILES
from hazecast.models.distribution import KNOTS
from tests.synthetic import city, plain_table

chronos2 = pytest.importorskip("chronos.chronos2")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    import torch

    torch.manual_seed(0)
    patches = dict.fromkeys(["input_patch_size", "input_patch_stride", "output_patch_size"], 16)
    settings = {"context_length": 2048, "max_output_patches": 64, "quantiles": KNOTS.round(2).tolist(), **patches}
    settings["use_reg_token"] = True
    config = chronos2.Chronos2CoreConfig(
        d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2, chronos_config=settings
    )
    config.chronos_pipeline_class = "Chronos2Pipeline"
    folder = tmp_path_factory.mktemp("chronos")
    chronos2.Chronos2Model(config).save_pretrained(folder)
    return f"chronos-2={folder}"


def test_it_forecasts_from_a_folder_and_reads_the_weather_ahead(model):
    record = city(20)
    time = record.edges[24 * 9]
    weather = plain_table(record.select(variables=["wind_speed"])).loc[lambda table: table["time"] > time]
    without, told = (hazecast.forecast(record, issue_time=time, model=model, weather=w) for w in (None, weather))
    assert len(without.forecasts) == 2 * 2 * 72
    assert set(without.forecasts["model"]) == {"chronos-2"}
    assert (np.diff(without.forecasts[list(QUANTILES)]) >= 0).all()
    assert not np.allclose(without.forecasts["q90"], told.forecasts["q90"])


def test_a_folder_without_the_model_is_named(tmp_path):
    with pytest.raises(hazecast.HazecastError, match="could not be loaded"):
        hazecast.forecast(city(9), model=f"chronos-2={tmp_path}")
