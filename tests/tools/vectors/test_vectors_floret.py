"""Tiny models that floret itself trained on one sentence and saved, and the vectors that it gave for them."""

from pathlib import Path

import numpy as np
import pytest

from gissa.errors import UserError
from gissa_solutions.geometry import unit
from gissa_tools.vectors.sources import resolve

MODELS = Path(__file__).with_name("floret")
GAVE = {
    "floret": {
        "katt": [0.106782, -0.025403, 0.028801, -0.056094],
        "häst": [0.116597, -0.017196, 0.025733, 0.026955],
        "kött犬": [0.101753, -0.013289, 0.01725, -0.040022],
    },
    "fasttext": {
        "katt": [0.039795, 0.05984, 0.018633, 0.024108],
        "häst": [0.108638, 0.024857, 0.018966, 0.056343],
        "kött犬": [0.038505, 0.045473, 0.014906, 0.041018],
    },
}


@pytest.mark.parametrize("name", ["floret-mode.bin", "floret-mode.floret", "fasttext-mode.bin"])
def test_the_vectors_are_florets(name):
    gave = GAVE[name.partition("-")[0]]
    resolved = resolve(str(MODELS / name), list(gave))
    assert np.allclose(resolved.vectors, unit(np.array(list(gave.values()))), atol=2e-3)


@pytest.mark.parametrize("name", ["floret-mode.bin", "floret-mode.floret"])
@pytest.mark.parametrize("length", [60, 100, 400])
def test_a_truncated_model(tmp_path, name, length):
    (tmp_path / name).write_bytes((MODELS / name).read_bytes()[:length])
    with pytest.raises(UserError, match="truncated"):
        resolve(str(tmp_path / name), ["hund", "häst"])
