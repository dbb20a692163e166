"""A model against its drug's label. A check patient cannot show that the model's source misread the paper."""

import pytest

from tests.choice.ward import adult, case, records
from udfs import PK_REGIMEN


def test_posaconazole_tablets_give_the_labels_levels():
    """Noxafil's label, 300 mg a day: the mean AUC24 is 37.9 mg·h/L in patients, and the trough 1.31 mg/L."""
    typical = records(PK_REGIMEN(*case("posaconazole", adult(0, weight=75)), None, None, 300, 24))[0]
    assert (typical["AUC24"], typical["trough"]) == pytest.approx((37.9, 1.31), rel=0.15)
