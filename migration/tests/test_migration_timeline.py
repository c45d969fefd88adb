"""What following a program's paths proves about its gradients and modes, and what it leaves."""

import textwrap

import pytest

from paddle_migrate import migrate
from paddle_migrate.project.run import migrate_files
from paddle_migrate.results import Options

RULES = ("accumulation", "train-eval", "freezing", "hidden-gradient", "tape")
START = """\
import paddle.fluid as fluid
net = Net()
opt = fluid.optimizer.SGD(0.1, parameter_list=net.parameters())
"""
STEP = "loss = net(x); loss.backward(); opt.minimize(loss)"
FULL = f"{STEP}; net.clear_gradients()"
ADDS, MEANT = "accumulation.cleared", "accumulation.never-did"
STOPS, KEPT = "train-eval.no-training", "train-eval.kept"


def keys(findings):
    return sorted({finding.key for finding in findings if finding.rule in RULES})


def drawn(code, release="1.8"):
    code = START + textwrap.dedent(code)
    once = migrate(code, release, "2.6")
    again = "import paddle.fluid as fluid\nfluid.layers.relu\n" + once.text
    assert migrate(again, release, "2.6").text.count("replacing(") == once.text.count("replacing(")
    return keys(once.findings)


@pytest.mark.parametrize(
    "code",
    [
        f"for x in data: {FULL}",
        f"for x in data: opt.clear_gradients(); {STEP}",
        f"def step(x): {STEP}\nfor x in data:\n  step(x)\n  net.clear_gradients()",
        f"for x in data:\n  if bad(x): continue\n  {FULL}",
        f"for x in data:\n  try: {STEP}\n  finally: net.clear_gradients()",
        f"for x in data:\n  {STEP}\n  for p in net.parameters(): p.clear_gradient()",
        f"if many: net = fluid.dygraph.DataParallel(net, how)\nfor x in data: {FULL}",
        f"for e in epochs:\n  net.train()\n  for x in data: {FULL}\n  net.eval()\n  loss = net(x)",
        f"def test(): net.eval(); print(net(x)); net.train()\nfor x in data: {FULL}; test()",
        f"for x in data: {FULL}\nnet.eval()\nprint(net(x))",
        f"def run(fit):\n  net.train() if fit else net.eval()\n  if fit: {FULL}\nrun(a); run(b)",
        f"for p in net.body.parameters(): p.stop_gradient = True\nfor x in data: {FULL}",
        f"for x in data: {FULL}\nfor p in net.parameters(): print(p.gradient())",
        f"for x in data:\n  y = fluid.dygraph.to_variable(x); y.stop_gradient = True; {FULL}",
        f"for x in data: {FULL}; print(metric.eval())",
    ],
)
@pytest.mark.parametrize("release", ["1.7", "1.8"])
def test_a_usual_loop_stays_as_it_is(code, release):
    assert drawn(code, release) == []


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"for x in data: {STEP}", [ADDS]),
        (f"for e in epochs:\n  for x in data: {STEP}\n  net.clear_gradients()", [ADDS]),
        (f"for x in data:\n  {STEP}\n  if loud: net.clear_gradients()", [ADDS]),
        (f"for x in data: {STEP}; net.head.clear_gradients()", [ADDS]),
        (f"spare = Net()\nfor x in data: {STEP}; spare.clear_gradients()", [ADDS]),
        (f"for x in data:\n  try: {STEP}; log(); opt.clear_gradients()\n  except E: pass", [ADDS]),
        (f"def step(x): {STEP}\nfit(step)", [ADDS]),
        (f"spare = Net()\ndef step(x): {STEP}; spare.clear_gradients()\nfit(step)", [ADDS]),
        (f"def step(net): {STEP}; net.head.clear_gradients()\nfor x in data: step(net)", [ADDS]),
        (
            "class Hook:\n  def __init__(self, m): self.m = m\n"
            "  def end(self): self.m.clear_gradients()\n"
            f"hook = Hook(net.head)\nfor x in data: {STEP}; hook.end()",
            [ADDS],
        ),
        (f"class Part:\n  def clear_gradients(self): pass\nfor x in data: {FULL}", [ADDS]),
        (f"def mode(m, on): getattr(m, 'train' if on else 'eval')()\n{FULL}", [KEPT]),
        (
            "for i, x in enumerate(data):\n  loss = net(x); loss.backward()\n"
            "  if i % 2: opt.minimize(loss); net.clear_gradients()",
            [MEANT],
        ),
        (f"for e in epochs:\n  for x in data: {FULL}\n  net.eval()", [STOPS]),
        (
            f"class Hook:\n  def on_step(self): {FULL}\n"
            "for e in epochs: getattr(hook, 'on_' + stage)(); net.eval()",
            [STOPS],
        ),
        (f"def test(): net.eval()\ntest()\nfor x in data: {FULL}", [STOPS]),
        (f"for x in data:\n  net.eval(); x = net(x); net.train(); {FULL}", [KEPT]),
        (f"def f(): net.eval(); yield; net.train()\nwith f(): x = net(x)\n{FULL}", [KEPT]),
        (f"def f(): net.eval(); return net(x)\ndef g(x): net.train(); {FULL}\ng(f())", [KEPT]),
        (f"getattr(net, mode)()\n{FULL}", [KEPT]),
        (
            "for x in data:\n  loss = net(x); loss.backward(); net.weight.stop_gradient = late\n"
            "  opt.minimize(loss); net.clear_gradients()",
            [ADDS, "freezing.still-moved"],
        ),
        (f"operator.methodcaller(mode)(net)\n{FULL}", [KEPT]),
        (f"for p in net.parameters(): setattr(p, flag, True)\n{FULL}", ["freezing.by-name"]),
        (
            "class Tap:\n  def keep(self, h): self.h = h\n  def read(self): self.h.gradient()",
            ["hidden-gradient.kept"],
        ),
        (f"with fluid.dygraph.no_grad(): net.train(); x = net(x)\n{FULL}", [KEPT]),
        (f"def f(x): net.eval(); y = net(x); net.train(); return y\nx = f(x); {FULL}", [KEPT]),
    ],
)
def test_what_is_not_proved_is_kept_or_reported(code, expected):
    assert drawn(code) == expected


TRAINER = """\
def fit(model, optimizer, data):
    for x in data:
        loss = model(x)
        loss.backward()
        optimizer.minimize(loss)
        {}
"""


@pytest.mark.parametrize(
    ("last", "main", "expected"),
    [
        ("model.clear_gradients()", "fit(net, opt, data)", []),
        ("optimizer.clear_gradients()", "fit(net, opt, data)", []),
        ("pass", "for batch in data: fit(net, opt, batch); net.clear_gradients()", [ADDS]),
        ("model.clear_gradients()", "net.eval(); fit(net, opt, data)", [STOPS]),
        (
            "optimizer.clear_gradients()",
            "head = fluid.optimizer.SGD(0.1, parameter_list=net.head.parameters())\n"
            "fit(net, head, data); fit(net, opt, data)",
            [ADDS],
        ),
    ],
)
def test_paths_are_followed_into_a_file_without_fluid(tmp_path, last, main, expected):
    (tmp_path / "trainer.py").write_text(TRAINER.format(last))
    (tmp_path / "main.py").write_text(f"from trainer import fit\n{START}{main}\n")
    results = migrate_files(sorted(tmp_path.iterdir()), Options("1.8", "3.3", write=False), map)
    assert keys(at.finding for result in results for at in result.findings) == expected


def test_one_script_does_not_leave_its_mode_to_another(tmp_path):
    (tmp_path / "shared.py").write_text("def prepare(model):\n    model.clear_gradients()\n")
    for number in range(40):
        code = f"from shared import prepare\n{START}for x in data: {FULL}\nnet.eval()\nprepare(net)"
        (tmp_path / f"script{number}.py").write_text(code)
    results = migrate_files(sorted(tmp_path.iterdir()), Options("1.8", "3.3", write=False), map)
    assert keys(at.finding for result in results for at in result.findings) == []
