"""What every strategy answers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bayespk_xl.dosing.choice.attainment import Option, TargetAttainment
from bayespk_xl.dosing.choice.confirmed import is_confirmed
from bayespk_xl.dosing.choice.latest_level import LatestLevel
from bayespk_xl.dosing.choice.reasons import Reason
from bayespk_xl.dosing.choice.transition import Transition
from bayespk_xl.dosing.posterior import Posterior
from bayespk_xl.errors import PKError
from bayespk_xl.kinetics.inputs import Regimen
from bayespk_xl.models.protocol import Target

if TYPE_CHECKING:
    from bayespk_xl.dosing.choice.next_level import Sampling
    from bayespk_xl.dosing.choice.ranking import Choice
    from bayespk_xl.dosing.choice.recommendation import Recommendation


class Strategy(ABC):
    """It proposes. The safety rules have the last word."""

    def __init__(self, choice: Choice) -> None:
        self.choice, self.case, self.policy = choice, choice.case, choice.policy

    def targets(self) -> tuple[Target, ...]:
        """Those in force, if they are what this strategy needs."""
        if not any(target.low for target in self.policy.targets):
            raise PKError(
                "there is nothing to aim at for this model and patient. Give a table of "
                "measure, low and high, and a row with a low limit, such as AUC24, 400, 600.",
                "targets",
            )
        return self.policy.targets

    def alerts(self) -> list[Reason]:
        """Measured results that call for action, whatever the checks and the fit say."""
        return []

    def never_doses(self) -> Reason | None:
        """Why it gives no regimen to any patient."""
        return None

    def nothing_left(self) -> Reason | None:
        """Why it has no dose left to give to this one."""
        return None

    def question(self) -> Reason | None:
        """Why it ranks no regimen for this one, though it would judge a typed one."""
        return None

    def deciding_level(self) -> LatestLevel | None:
        """The level by which the present regimen is judged, if that is not done by the forecast."""
        return None

    def is_measured_on_target(self) -> bool:
        """Whether the levels show that the present regimen should stay, whatever the chances."""
        return is_confirmed(self.choice.assessor)

    def awaited(self) -> Reason | None:
        """What must come before any change, where the present regimen goes on until then."""
        return None

    def kept_up(self) -> Option | None:
        """What the patient would get if nothing were changed."""
        return self.choice.present

    def remarks(self) -> Iterator[Reason]:
        """What it has to say where it gives no dose."""
        return iter(())

    def offered(self, regimens: list[Regimen]) -> list[Regimen]:
        """Of those within the limits, the ones that it would rank."""
        return regimens

    def attainment(self, posterior: Posterior) -> TargetAttainment:
        self.targets()
        return TargetAttainment(posterior, self.policy)

    def for_option(self, option: Option, is_typed: bool) -> Strategy:
        """The strategy by which a regimen is carried out."""
        return self

    @abstractmethod
    def propose(self, regimen: Regimen) -> Transition:
        """The doses from now on, as the fit would have them."""

    def settle(self, transition: Transition, option: Option) -> Transition:
        """After the safety rules. It may take doses away or bring a level forward, and nothing else."""
        return transition

    @abstractmethod
    def next_levels(self, recommendation: Recommendation, morning: float | None) -> list[Sampling]:
        """Best first."""
