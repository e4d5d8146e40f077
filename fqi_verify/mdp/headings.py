"""What the columns of a table mean, by their headings."""

import re
from collections.abc import Sequence

_NAMES = {
    "state": "state states s st stateid stateindex observation observations obs currentstate fromstate",
    "action": "action actions a at actionid actionindex act",
    "next state": "nextstate nextstates nextobs nextobservation nextobservations nexts snext statenext "
    "obsnext observationnext nextstateid nextstateindex newstate newobs tostate successor sprime stateprime "
    "s' state' obs' st+1 stp1 obstp1 sp",
    "reward": "reward rewards r rt rt+1 rew rews",
    "episode": "episode episodes episodeid episodeindex episodenumber ep epid epsid trajectory trajectoryid "
    "traj trajid",
    "time": "t step steps timestep timesteps stepid stepindex h",
    "terminated": "terminated terminations termination terminals terminal terminateds isterminal",
    "truncated": "truncated truncations truncation timeouts timeout truncateds",
    "done": "done dones",
    "count": "count counts visits visitcount visitcounts nvisits numvisits samples nsamples numsamples "
    "samplecount samplesize occurrences ntransitions numtransitions cnt tally n size num",
    "weight": "frequency frequencies freq weight weights w mass",
    "share": "mu probability probabilities prob p share proportion fraction percent percentage pct",
}
NAMES = {role: names.split() for role, names in _NAMES.items()}
"""The headings of each role, best first, compared by their letters and digits alone."""

_NO_WEIGHT = re.compile(
    r"(row)?(index|idx|id|no|number)|rows?|unnamed\d*|level\d+|seed|return|cost|propensity"
    r"|.*(index|idx)|(step|row|sample|pair|run)(id|no|number)|date.*|time(?!s).*|time(stamp|step|sec).*|"
    r"(mean|avg|average|total|sum)?(reward|return)s?(mean|avg|sum)?"
)
_MAY_COUNT = re.compile(r".*(count|visit).*|rows|steps|timesteps|episodes|number|no|samplenumber")


def normal(heading: str) -> str:
    # A prime marks the next state, so it is part of the name.
    text = re.sub(r"\(.*?\)|\[.*?\]", "", re.sub("[’′]", "'", heading[:100].lower())).strip()
    return {"%": "percent", "μ": "mu", "µ": "mu"}.get(text) or re.sub(r"[^a-z0-9'+]", "", text)


def roles(headings: Sequence[str]) -> dict[str, int]:
    """Return the place of the best column for each role that has one. The headings are `normal`."""
    return {
        role: headings.index(present[0])
        for role, names in NAMES.items()
        if (present := [name for name in names if name in headings])
    }


def is_no_weight(heading: str) -> bool:
    """Tell whether a `normal` heading is known to mean something other than a weight."""
    others = (
        name for role, names in NAMES.items() if role not in ("count", "weight", "share") for name in names
    )
    return not _MAY_COUNT.fullmatch(heading) and (heading in others or bool(_NO_WEIGHT.fullmatch(heading)))
