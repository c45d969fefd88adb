"""The choice of an IR, and what is kept or reported about seeds and a graph's variables."""

import pytest

from paddle_migrate import migrate
from paddle_migrate.project.run import migrate_files
from paddle_migrate.results import Options

HEAD = "import paddle.fluid as fluid\n"
GRAPH = """\
x = fluid.data("x", [None, 2])
hidden = fluid.layers.fc(x, 1)
loss = fluid.layers.mean(hidden)
fluid.optimizer.SGD(0.1).minimize(loss)
exe = fluid.Executor(fluid.CPUPlace())
exe.run(fluid.default_startup_program())
exe.run(feed={"x": batch}, fetch_list=[loss])
"""
SEED = "fluid.default_main_program().random_seed = 3\n"
GUARD = "with fluid.dygraph.guard():\n"


def keys(code, target="3.3"):
    return {finding.key for finding in migrate(HEAD + code, "1.8", target).findings}


def with_line(line):
    return GRAPH.replace("fluid.optimizer", f"{line}\nfluid.optimizer")


def test_a_usual_graph_stays_on_the_new_ir():
    assert "static-ir.new" in keys(GRAPH)


@pytest.mark.parametrize(
    "code",
    [
        GRAPH.replace("minimize(loss)", "minimize(loss, no_grad_set={'fc_0.w_0'})"),
        GRAPH.replace("fluid.optimizer", "_, pairs = fluid.optimizer"),
        GRAPH.replace("[loss])", "[wanted])"),
        with_line("weight.trainable = False"),
        with_line("with fluid.unique_name.guard():\n    pass"),
        with_line("with fluid.program_guard(fluid.Program()):\n    pass"),
    ],
)
def test_a_graph_that_the_new_ir_runs_differently_gets_the_old(code):
    assert "static-ir.old" in keys(code)


def test_stop_gradient_needs_a_helper_only_if_it_is_cleared_after_a_use():
    opened = "x.stop_gradient = False"
    assert "static-variable.paths-kept" in keys(with_line(opened))
    assert "static-variable.paths-kept" not in keys(with_line(opened), "2.0")
    assert "static-variable.paths-kept" not in keys(
        GRAPH.replace("hidden =", f"{opened}\nhidden =")
    )


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("flat = fluid.layers.reshape(hidden, [-1], inplace=True)", set()),
        ("flat = fluid.layers.reshape(hidden, [-1], inplace=True)\nuse(hidden)", {"reshaped"}),
        ("use(fluid.layers.reshape(hidden, [-1], inplace=True))\nuse(hidden)", {"maybe-reshaped"}),
        ("use('fc_0.tmp_1', 'teacher_conv2d_6.tmp_1', 'fc_0.w_0')", set()),
        ("use('tanh_0.tmp_0')", {"generated-name"}),
    ],
)
def test_what_is_said_about_a_variable(line, found):
    said = (key.partition(".") for key in keys(with_line(line)))
    assert {message for rule, _, message in said if rule == "static-variable"} == found


@pytest.mark.parametrize(
    ("code", "found"),
    [
        (SEED + SEED + GRAPH, {"other-numbers"}),
        (f"{GUARD}    {SEED}", {"other-numbers", "initializers"}),
        (f"def seed():\n    {SEED}{GUARD}    seed()\n", {"other-numbers", "initializers"}),
        (f"def seed():\n    {SEED}seed()\n{GUARD}    pass\n", {"other-numbers", "outside"}),
        (
            f"def seed():\n    {SEED}seed()\n{GUARD}    seed()\n",
            {"other-numbers", "maybe-outside", "initializers"},
        ),
        (f"{GUARD}    settings.random_seed = 3\n", set()),
    ],
)
def test_a_seed_counts_only_within_the_guard(code, found):
    assert {key.removeprefix("seed.") for key in keys(code) if key.startswith("seed.")} == found


@pytest.mark.parametrize(
    ("call", "key"),
    [
        ("train({'lr': 0.1}, net.parameters())", "optimizer.renamed"),
        ("train({'lr': fluid.dygraph.NoamDecay(8, 2)}, net.parameters())", "optimizer.kept"),
        ("train({'lr': 0.1}, filter(None, net.parameters()))", "optimizer.iterator-passed-on"),
    ],
)
def test_what_another_file_gives_an_optimizer_counts(call, key, tmp_path):
    (tmp_path / "main.py").write_text(f"{HEAD}from loop import train\n{GUARD}    {call}\n")
    (tmp_path / "loop.py").write_text(
        f"{HEAD}def train(settings, parameters):\n"
        "    optimizer = fluid.optimizer.SGD(settings['lr'], parameter_list=parameters)\n"
        "    optimizer.minimize(loss)\n"
    )
    results = migrate_files(sorted(tmp_path.iterdir()), Options("1.8", "3.3", write=False), map)
    assert key in {at.finding.key for result in results for at in result.findings}


@pytest.mark.parametrize(
    ("use", "key"),
    [
        ("optimizer.clear_gradients()", "optimizer.renamed"),
        ("print(optimizer.current_step_lr())", "optimizer.kept"),
        ("print(getattr(optimizer, '_learning_rate'))", "optimizer.kept"),
        ("optimizer.set_dict(state)", "optimizer.kept"),
        ("optimizer.minimize(loss, parameter_list=some)", "optimizer.kept"),
        ("trained.append(weight)", "optimizer.kept"),
    ],
)
def test_an_optimizer_that_leaves_its_file_is_plain_if_every_file_uses_it_so(use, key, tmp_path):
    (tmp_path / "main.py").write_text(
        f"{HEAD}from solver import make\n{GUARD}    trained = net.parameters()\n"
        f"    optimizer = make(0.1, trained)\n    optimizer.minimize(loss)\n    {use}\n"
    )
    (tmp_path / "solver.py").write_text(
        f"{HEAD}def make(rate, parameters):\n"
        "    return fluid.optimizer.SGD(rate, parameter_list=parameters)\n"
    )
    results = migrate_files(sorted(tmp_path.iterdir()), Options("1.8", "3.3", write=False), map)
    assert key in {at.finding.key for result in results for at in result.findings}
