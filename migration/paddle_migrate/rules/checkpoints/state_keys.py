"""1.7 put a dygraph optimizer's class into the keys of its state. Code may spell them out."""

from ...analysis import habits
from ...errors import Unsure
from ...job import Job, rule


@rule()
def fix(job: Job) -> None:
    calls = job.optimizers.constructors
    if not calls or habits.SPELLS_STATE_KEYS not in job.module.habits:
        return
    if not any(release.optimizers_number_their_keys for release in job.releases):
        return
    for call in (call for call in calls if job.modes.at(call) != "static"):
        with job.attempt(call):
            if "name" in job.arguments(call) or job.modes.at(call) is None:
                raise Unsure("set-dict.keys")
            kind = job.names.called(call).rpartition(".")[2]
            job.edit.append(call, "name", f'paddle.utils.unique_name.generate("{kind}Optimizer")')
            job.report(call, "set-dict.named")
