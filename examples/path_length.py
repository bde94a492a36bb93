"""Does Ader's regret grow as √P? Regret against path length, where no learner can do better."""

import math

import matplotlib.pyplot as plt
import numpy as np

import fastol as fo


def main(rounds=1_000_000, seeds=20):
    ball, lengths = fo.Ball(2), np.array([0, 2, 8, 32, 128, 512, 2048])
    learners = {
        "Ader": fo.Ader(ball, horizon=rounds, lipschitz=1.0),
        "AnytimeAder": fo.AnytimeAder(ball),
        "OGD tuned for P = 0": fo.OGD(ball, eta=ball.diameter / math.sqrt(rounds)),
    }
    studies = [fo.compare(learners, fo.scenarios.LowerBound(rounds, 2, p), seeds) for p in lengths]

    figure, ax = plt.subplots(figsize=(8, 4.8), layout="constrained")
    x = lengths + ball.diameter
    for name, marker in zip(learners, "o+x", strict=True):
        regret = [study.regret[name].mean() for study in studies]
        (line,) = ax.loglog(x, regret, marker=marker, markersize=9, fillstyle="none", label=name)
        ax.loglog(x, [study.bound[name].mean() for study in studies], "--", color=line.get_color())
        print(f"{name}: slope {np.polyfit(np.log(x), np.log(regret), 1)[0]:.3f}")
    ax.loglog([], [], "--", color="grey", label="their certificates")
    theorem = [fo.bounds.ader(ball.diameter, rounds, 1.0, p) for p in lengths]
    ax.loglog(x, theorem, "k:", label="Ader's worst case (Theorem 2)")
    ax.set(xlabel="P + D", ylabel="mean regret", title=f"LowerBound, {rounds:,} rounds")
    ax.legend()
    return figure


if __name__ == "__main__":
    main().savefig("path_length.png")
