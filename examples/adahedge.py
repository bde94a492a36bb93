"""AdaHedge beside three other ways to weigh experts, on easy and on adversarial losses."""

import math

import matplotlib.pyplot as plt

import fastol as fo


def main(rounds=10_000, seeds=100):
    figure, axes = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
    scenarios = fo.scenarios.StochasticExperts(rounds, n=10), fo.scenarios.LeaderTrap(rounds)
    for ax, scenario in zip(axes, scenarios, strict=True):
        n = scenario.domain.dim
        learners = {
            "FollowTheLeader": fo.FollowTheLeader(n),
            "tuned Hedge": fo.Hedge(n, eta=math.sqrt(8 * math.log(n) / rounds)),
            "ScaleFreeHedge": fo.ScaleFreeHedge(n),
            "AdaHedge": fo.AdaHedge(n),
        }
        comparison = fo.compare(learners, scenario, seeds, every=rounds // 500)
        print(scenario, comparison, "", sep="\n")
        comparison.plot(ax, bounds=False).set_title(type(scenario).__name__)
    axes[1].set_yscale("log")
    return figure


if __name__ == "__main__":
    main().savefig("adahedge.png")
