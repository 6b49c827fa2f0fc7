"""One small spec for each feature, on models that the engine was not tuned to."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

SCALAR = 'drift = "-tanh(x) - x/4"'
LAWS = ["gaussian", "rademacher", "uniform", "exponential", "laplace", "student-t"]
NO_NOISE = '[noise]\nlaw = "none"'


@dataclass(frozen=True)
class Feature:
    name: str
    model: str  # the body of [model] and any further tables
    chains: int = 20_000
    sweep: str = "alpha = [0.05]"
    figures: bool = False
    data: Callable[[], Iterable[Iterable[object]]] = list  # the rows of data.csv

    def spec(self, scale: float) -> str:
        size = f"chains = {max(64, round(self.chains * scale))}\nburn_in = 1000\nsteps = 2000"
        return f"[model]\n{self.model}\n[sweep]\n{size}\n{self.sweep}\n"

    def write_data(self, folder: Path) -> None:
        with (folder / "data.csv").open("w") as file:
            file.writelines(",".join(map(str, row)) + "\n" for row in self.data())


def noise(law: str) -> Feature:
    df = "df = 9" if law == "student-t" else ""
    return Feature(f"noise: {law}", f'{SCALAR}\n[noise]\nlaw = "{law}"\n{df}')


def dense_chain(states: int) -> Feature:
    rng = random.Random(states)

    def transition() -> Iterable[Iterable[object]]:
        weights = [rng.random() for _ in range(states)]
        total = sum(weights)
        row = [f"{weight / total:.9g}" for weight in weights]
        for _ in range(states):
            rng.shuffle(row)
            yield row

    level = [round(rng.gauss(0, 1), 3) for _ in range(states)]
    return Feature(
        f"Markov chain: {states} states",
        f'drift = "level[s] - sinh(x)"\n[params]\nlevel = {level}\n'
        f'[markov]\ntransition = {{ file = "data.csv" }}\n{NO_NOISE}',
        data=transition,
    )


def data_rows(rows: int) -> Feature:
    rng = random.Random(rows)

    def table() -> Iterable[Iterable[object]]:
        yield "uvy"
        for _ in range(rows):
            u, v = round(rng.gauss(0, 1), 4), round(rng.gauss(0, 1), 4)
            yield u, v, int(u - v + rng.gauss(0, 2) > 0)

    return Feature(
        f"CSV: {rows} rows",
        'objective = "softplus(dot(a[s], x)) - y[s]*dot(a[s], x) + dot(x, x)/10"\n[params]\n'
        'a = { file = "data.csv", columns = ["u", "v"], intercept = true }\n'
        f'y = {{ file = "data.csv", column = "y" }}\n[markov]\nstay = 0.5\n{NO_NOISE}',
        chains=4000,
        data=table,
    )


def network(d: int, chains: int) -> Feature:
    rng = random.Random(d)
    weights = [[round(rng.gauss(0, 0.3) / d**0.5, 4) for _ in range(d)] for _ in range(d)]
    return Feature(f"d = {d}", f'drift = "W*tanh(x) - x"\n[params]\nW = {weights}', chains)


def features(largest_table: int) -> list[Feature]:
    sweep = "alpha = [0.1, 0.05, 0.025]"
    return [
        *map(noise, LAWS),
        *(dense_chain(states) for states in (2, 400, 4096) if states**2 <= largest_table),
        *(data_rows(rows) for rows in (10**5, 10**6) if rows <= largest_table),
        Feature(
            "AR(1) input",
            f'drift = "1 - exp(x) + z"\n[random.z]\ncorrelation = 0.7\n{NO_NOISE}',
        ),
        Feature(
            "minibatch of 16",
            'drift = "z - z*z*x - x^3"\n[markov]\nbatch = 16\n'
            f'[random.z]\nlaw = "uniform"\n{NO_NOISE}',
            chains=4000,
        ),
        Feature("projection", 'drift = "[1, -1] - x"\nproject = "x/max(1, norm(x))"'),
        Feature("erf and a power", 'drift = "-erf(x) - x*abs(x)^0.3"'),
        *(network(d, chains) for d, chains in ((1, 20_000), (8, 4000), (64, 256), (256, 64))),
        Feature(
            "curves", SCALAR, sweep="alpha = [0.05]\nrecord = { from = 1, to = 1e3, count = 30 }"
        ),
        Feature("observables", f'{SCALAR}\n[observe]\nrisk = "x^2"\ntail = "abs(x) > 0.3"'),
        Feature(
            "parameter sweep",
            'drift = "-tanh(x) - c*x"\n[params]\nc = 1',
            chains=5000,
            sweep="alpha = [0.05]\n[sweep.params]\nc = [0.25, 0.5, 1, 2]",
        ),
        Feature("figures", SCALAR, chains=5000, sweep=sweep, figures=True),
    ]
