"""Michaelis-Menten elimination, which has no closed form. Each module builds on those after it.

simulator, steady         many draws along a dose history and at steady state: by interpolation, or in batches
batch_solver, shooting    one batch along a dose history, and its periodic steady state
integrator, step_size     from event to event, and the lengths of the steps between
envelope                  over many equal cycles of doses
steps                     one step, by the weights in runge_kutta, with Vmax following any drift
"""

from bayespk_xl.kinetics.saturable.simulator import SaturableSimulator
from bayespk_xl.kinetics.saturable.steady import SaturableSteadyState

__all__ = ["SaturableSimulator", "SaturableSteadyState"]
