"""Ader's uniform and decaying priors, and how its weights over step sizes follow the drift."""

import matplotlib.pyplot as plt

import fastol as fo


def main(rounds=1_000_000, seeds=10):
    figure, axes = plt.subplots(2, 3, figsize=(14, 6.5), layout="constrained", sharex=True)
    for (top, bottom), length in zip(axes.T, (0, rounds / 10_000, rounds / 10), strict=True):
        scenario = fo.scenarios.DriftingQuadratic(rounds, dim=5, path_length=length)
        tuning = scenario.domain, rounds, scenario.lipschitz
        learners = {prior: fo.Ader(*tuning, prior=prior) for prior in ("uniform", "decaying")}
        comparison = fo.compare(learners, scenario, seeds, every=rounds // 200)
        print(scenario, comparison, "", sep="\n")
        comparison.plot(top, bounds=False).set_title(f"path length {length:,.0f}")

        ader = learners["decaying"]
        result = fo.run(ader, scenario.stream(0), every=rounds // 200, trace=["weights"])
        steps = [f"{step:.2g}" for step in ader.state["steps"]]
        result.plot(bottom, weights="heatmap", names=steps).set_ylabel("step size")
    return figure


if __name__ == "__main__":
    main().savefig("priors.png")
