"""The weights of ESDIRK5(4)7L[2]SA₂ (Kennedy and Carpenter, Appl Numer Math 2019;146:221).

It is of order 5 and L-stable. After an explicit first stage, each solves Y = start + `DIAGONAL` h f(Y), and
the last is the end of the step. The weights here are on y, h f(y), and the Y of each implicit stage.
"""

import numpy as np

from bayespk_xl.kinetics.inputs import Array

ORDER = 5
STAGES = 6
"""The implicit ones."""
DIAGONAL = 23 / 125

_BELOW_DIAGONAL = (
    (0.184,),
    (0.2221076477383247, 0.22210764773832475),
    (-0.014049475381926274, -0.014049475381926283, -0.01709085093586415),
    (-0.4083885925493148, -0.40838859254931464, 0.16646399821362964, 1.1662718062895745),
    (-0.5392907235588112, -0.5392907235588114, -0.242234428845425, 1.4888806111225146, 0.5563122281913184),
    (
        -0.039466069109740154,
        -0.03946606910974026,
        0.27263649025024267,
        0.4321651725202882,
        0.3524160862328891,
        -0.16228561078393952,
    ),
)
_OF_ORDER_4 = (
    -0.08068946656664755,
    -0.08068946656664744,
    0.18289968461343553,
    0.517013873766231,
    0.4265997313024543,
    -0.10432685796713498,
    0.13919250141830897,
)

_BUTCHER = np.array(
    [[0.0] * (STAGES + 1)] + [[*row, DIAGONAL] + [0.0] * (STAGES - len(row)) for row in _BELOW_DIAGONAL]
)
TIMES = _BUTCHER.sum(axis=1)
"""Of the seven stages, as shares of the step."""
_ROWS = np.eye(STAGES + 2)
_SLOPES = np.linalg.solve(
    np.vstack([_ROWS[0, :-1], _BUTCHER[1:]]), np.vstack([_ROWS[1], _ROWS[2:] - _ROWS[0]])
)
"""h f at each of the seven stages."""


def _curve() -> Array:
    """Weights b(θ) that meet the five conditions for order 4 at each share θ of the step, the one for order 5
    in a linear equation, and one that keeps the first slope out where the equation is stiff."""
    once = _BUTCHER.dot(TIMES**2)
    conditions = [*(TIMES**power for power in range(4)), once, _BUTCHER.dot(once), _SLOPES[:, 1]]
    wanted = np.zeros((STAGES + 1, ORDER))
    wanted[range(6), [0, 1, 2, 3, 3, 4]] = 1 / np.array([1, 2, 3, 4, 12, 60])
    return np.vstack([_ROWS[0], np.linalg.solve(conditions, wanted).T.dot(_SLOPES)])


FROM_STAGES = [(_ROWS[0] + np.dot(row, _SLOPES[: len(row)]))[: len(row) + 1] for row in _BELOW_DIAGONAL]
"""For the start of each stage, on the rows before it."""
ERROR = (_BUTCHER[-1] - _OF_ORDER_4).dot(_SLOPES)
CURVE = _curve()
"""For the coefficients of 1, θ … θ⁵."""
