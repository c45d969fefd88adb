"""Which optimizers and schedules become plain Paddle, and which keep fluid's ways."""

import pytest

from paddle_migrate import migrate
from paddle_migrate.analysis.habits import UNUSUAL_OPTIMIZER
from paddle_migrate.module import Module
from paddle_migrate.project.plan import Plan
from paddle_migrate.releases import LATEST, SOURCES
from paddle_migrate.rules.optimizers import constructors
from paddle_migrate.text.source import Source

HEAD = "import paddle.fluid as fluid\n"
LOOP = (
    "for batch in data:\n    loss.backward()\n    opt.minimize(loss)\n    opt.clear_gradients()\n"
)
SCHEDULE = "fluid.layers.piecewise_decay([2], [0.2, 0.1])"
STATIC = (
    "main, first = fluid.Program(), fluid.Program()\n"
    "with fluid.program_guard(main, first):\n"
    f"    fluid.optimizer.SGD({SCHEDULE}).minimize(loss)\n"
    "exe = fluid.Executor(place)\nexe.run(first)\nfor batch in data:\n    exe.run(main)\n"
)


def run(code, release="1.8", target="3.3"):
    return migrate(HEAD + code, release, target)


def keys(result):
    return {finding.key for finding in result.findings}


def training(rate="0.1", before="", after=""):
    return f"{before}\nopt = fluid.optimizer.SGD({rate}, ps)\n{LOOP}{after}\n"


@pytest.mark.parametrize(
    "code",
    [
        training(),
        training("args.lr * 2"),
        training("config['train']['lr']"),
        training("float(sys.argv[1])"),
        training("rate", "rate = 0.1\nif warm:\n    rate *= 0.5"),
        training(after="print(opt.current_step_lr(), opt.state_dict())"),
        training(SCHEDULE),
    ],
)
def test_an_optimizer_that_the_file_shows_whole_becomes_plain(code):
    text = run(code).text
    assert "opt = paddle.optimizer.SGD(" in text
    assert "class " not in text


@pytest.mark.parametrize(
    "code",
    [
        training("make_rate()"),
        training("rates[0]"),
        training("rate", "from settings import rate"),
        training("rate", "rate = make_rate()\nrate *= 0.5"),
        training("max(0.1, make_rate())"),
        training(after="fit(opt)"),
        training(after="both = [opt, other]"),
        training(after="table['opt'] = opt"),
        training(after="opt.set_dict(state)"),
        training(after="opt._learning_rate = 0.5"),
        training(after="other.minimize(loss)"),
        training(after="isinstance(opt, fluid.optimizer.SGD)"),
        training(after="fluid.optimizer.Adam(0.1, parameter_list=ps).minimize(loss)"),
        training(after="fluid.contrib.mixed_precision.decorate(opt)"),
        training(SCHEDULE, after="save(opt.state_dict())"),
        training("rate", f"rate = {SCHEDULE}", "print(rate.step())"),
        "def make(rate):\n    opt = fluid.optimizer.SGD(rate)\n    opt.minimize(loss)\n",
        "def make():\n    opt = fluid.optimizer.SGD(0.1)\n    opt.minimize(loss)\n    return opt\n",
        "opt = fluid.optimizer.SGD(**options)\nopt.minimize(loss)\n",
    ],
)
def test_any_other_keeps_the_ways_of_fluid(code):
    text = run(code).text
    assert "opt = SGDOptimizer(" in text
    assert "opt.clear_grad()" not in text
    assert "scheduler.step()" not in text


@pytest.mark.parametrize(
    ("code", "is_plain"),
    [
        ("def f(args):\n    opt = fluid.optimizer.SGD(args.lr)\n    opt.minimize(loss)\n", True),
        ("opt = fluid.optimizer.SGD(0.1)\nopt.minimize(loss)\n", False),
        ("def f(m):\n    m.opt = fluid.optimizer.SGD(0.1)\n    m.opt.minimize(loss)\n", False),
        ("def f(rate):\n    fluid.optimizer.SGD(rate).minimize(loss)\nf(0.1)\n", False),
        ("def f():\n    return fluid.optimizer.SGD(0.1)\nf().minimize(loss)\n", False),
        (STATIC, False),
    ],
)
def test_what_an_unusual_module_can_reach_is_not_made_plain(code, is_plain):
    def made_plain(is_alone):
        plan = Plan((SOURCES["1.8"],), is_alone=is_alone, habits=frozenset({UNUSUAL_OPTIMIZER}))
        return bool(constructors.fix(Module(Source(HEAD + code), plan, LATEST)).claimed)

    assert made_plain(is_alone=True)
    assert made_plain(is_alone=False) is is_plain


def test_a_startup_program_is_known_by_its_use():
    assert "lr-schedule.stepped" in keys(run(STATIC))
    named = STATIC.replace("exe.run(first)", "exe.run(startup_program)")
    assert "lr-schedule.stepped" not in keys(run(named))


@pytest.mark.parametrize(
    "more",
    [
        "fluid.io.save_persistables(exe, path)",
        "exe.run(first)",
        "fluid.layers.learning_rate_scheduler._decay_step_counter()",
    ],
)
def test_a_count_that_is_saved_reset_or_read_stays_in_the_program(more):
    assert "lr-schedule.helper" in keys(run(f"{STATIC}{more}\n"))


def test_methods_of_an_unknown_object_are_left():
    code = "fluid.CPUPlace()\noptions.set_lr(rate)\nopt.minimize(loss, parameter_list=some)\n"
    assert code.partition("\n")[2] in run(code).text


def test_arguments_that_have_moved_since_1_6_are_named():
    text = run("make(fluid.optimizer.Momentum(rate, 0.9, True, decay))\n", "1.6").text
    assert "MomentumOptimizer(rate, 0.9, use_nesterov=True, regularization=decay)" in text


def test_momentum_with_a_decay_is_plain_unless_the_target_adds_it_to_a_parameters_own():
    code = "fluid.optimizer.Momentum(0.1, 0.9, regularization=decay).minimize(loss)\n"
    assert "optimizer.renamed" in keys(run(code, target="2.6"))
    assert "momentum-decay.kept" in keys(run(code, target="2.0"))


def test_an_override_of_a_private_method_is_reported():
    code = "class Mine(fluid.optimizer.SGD):\n    def {}(self, block, pair): ...\n"
    assert "apply-optimize.private-hook" in keys(run(code.format("_append_optimize_op")))
    assert "apply-optimize.private-hook" not in keys(run(code.format("_log")))


def test_from_1_7_an_optimizer_without_parameters_is_for_a_static_graph():
    code = f"with fluid.dygraph.guard():\n    make(fluid.optimizer.SGD({SCHEDULE}))\n"
    assert "optimizer.no-parameters" in keys(run(code, "1.6"))
    assert "optimizer.no-parameters" not in keys(run(code, "1.7"))


def test_adam_on_a_sparse_table_is_reported_only_for_releases_that_counted_differently():
    code = "fluid.embedding(x, size, is_sparse=True)\nfluid.optimizer.Adam().minimize(loss)\n"
    assert "adam-epsilon.sparse" in keys(run(code, "1.6"))
    assert "adam-epsilon.sparse" not in keys(run(code, "1.7"))
    assert "adam-epsilon.sparse" not in keys(run(code.replace("True", "False"), "1.6"))


CLIPPED = "fluid.optimizer.SGD(0.1, ps, grad_clip=fluid.clip.GradientClipByGlobalNorm(1.0))"


@pytest.mark.parametrize(
    "code",
    [
        training(SCHEDULE).replace("opt.minimize(loss)", "skip or opt.minimize(loss)"),
        training(SCHEDULE).replace("opt.minimize(loss)", "[opt.minimize(x) for x in losses]"),
        training("config['lr']", f"config['lr'] = {SCHEDULE}"),
        training(before="ps = net.parameters()", after="ps += head.parameters()"),
        STATIC.replace("exe.run(main)", "losses = [exe.run(main) for _ in batch]"),
        STATIC.replace("exe.run(main)", "exe.run(main, fetch_list=['learning_rate'])"),
        STATIC.replace("exe.run(main)", "exe.run(main, use_prune=True)"),
        STATIC + "again(exe.run)\n",
        STATIC + "print(fluid.global_scope().find_var(name))\n",
        f"opt = {CLIPPED}\n{LOOP}".replace("opt.clear_gradients()", "log(w.gradient())"),
        f"opt = {CLIPPED}\n{LOOP}".replace("opt.minimize(loss)", "log(opt.minimize(loss))"),
    ],
)
def test_an_optimizer_keeps_its_ways_where_a_step_or_a_read_is_out_of_the_ordinary(code):
    assert "optimizer.kept" in keys(run(code))


def test_a_clip_whose_gradients_nobody_reads_stays_plain():
    assert "optimizer.renamed" in keys(run(f"opt = {CLIPPED}\n{LOOP}"))


def test_two_loops_step_one_scheduler():
    text = run(training(SCHEDULE) + LOOP).text
    assert (text.count("scheduler = "), text.count("scheduler.step()")) == (1, 2)
