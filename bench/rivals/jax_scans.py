"""Jitted JAX scans in float64."""

import math

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def job(scan, losses, *arguments):
    """Return a call of ``scan`` that waits for its result, with the losses already copied in."""
    on_device = jnp.asarray(losses)
    return lambda: scan(on_device, *arguments).block_until_ready()


@jax.jit
def adahedge(losses):
    """Play AdaHedge."""
    d = losses.shape[1]

    def step(state, g):
        cum, w, lam, mix, total = state
        h, cum = w @ g, cum + g
        low, old = cum.min(), jnp.maximum(lam, 1e-300)
        new_mix = low - old * jnp.log(jnp.exp((low - cum) / old).sum() / d)
        lam += jnp.maximum(0, h - (new_mix - mix)) / math.log(d)
        e = jnp.exp((low - cum) / lam)
        return (cum, e / e.sum(), lam, low - lam * jnp.log(e.sum() / d), total + h), None

    return jax.lax.scan(step, (jnp.zeros(d), jnp.full(d, 1 / d), 0.0, 0.0, 0.0), losses)[0][-1]


@jax.jit
def hedge(losses, eta):
    """Play Hedge."""

    def step(state, g):
        cum, total = state
        return (cum + g, total + jax.nn.softmax(-eta * cum) @ g), None

    return jax.lax.scan(step, (jnp.zeros(losses.shape[1]), 0.0), losses)[0][-1]


@jax.jit
def ader_ball(losses, steps, beta):
    """Play Ader on the unit ball."""

    def step(state, g):
        experts, p, total = state
        z, y = experts @ g, experts - steps[:, None] * g
        y /= jnp.maximum(1, jnp.sqrt((y * y).sum(1)))[:, None]
        q = p * jnp.exp(-beta * z)
        return (y, q / q.sum(), total + p @ z), None

    n = len(steps)
    start = jnp.zeros((n, losses.shape[1])), jnp.full(n, 1 / n), 0.0
    return jax.lax.scan(step, start, losses)[0][-1]
