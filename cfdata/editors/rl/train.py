"""Policy gradients: REINFORCE, REINFORCE with a baseline, and actor-critic."""

import json
import random
import re
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch

from cfdata.editors.base import Task
from cfdata.editors.rl import Learner
from cfdata.editors.rl.episode import FLIP_REWARD, Environment, Episode
from cfdata.editors.rl.policy import Policy
from cfdata.editors.search import run, together
from cfdata.errors import InputError
from cfdata.terminal import progress, say
from cfdata.text import parser
from cfdata.training.loop import seeded

EPISODES_PER_UPDATE = 8
# Only a substitution is discounted: a skip costs nothing, so it must not put off the end's penalty either.
_DISCOUNT = 0.9
_CRITIC_STEPS = 4
_PASSAGE_WORDS = 30
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")


def train_policy(out: Path, *, environment: Environment, texts: Sequence[str], seed: int) -> None:
    """Play `episodes` episodes on sentences of `texts`; write the policy, `episodes.json` and `training.png`.

    :raises InputError: If the texts hold no words.
    """
    settings = environment.settings
    with seeded(seed):
        policy = Policy(environment.embedding_size)
    learner = Update(policy, settings.learner, settings.learning_rate)
    passages, log = _passages(texts, settings.episodes, seed), []
    with progress("Training the policy", settings.episodes, "episode") as advance:
        for first in range(0, len(passages), EPISODES_PER_UPDATE):
            tasks = _tasks(environment, passages[first : first + EPISODES_PER_UPDATE], (seed, first))
            episodes = run(together([environment.play(task, policy) for task in tasks]))
            learner([episode for episode in episodes if episode.steps])
            log += [
                {"reward": e.reward, "steps": len(e.steps), "substitutions": e.substitutions, "flipped": e.flipped}
                for e in episodes
            ]
            advance(len(tasks))
    policy.save(out)
    if log:
        (out / "episodes.json").write_text(json.dumps(log))
        _plot(log, settings.learner, out / "training.png")
        rates = [np.mean([row["flipped"] for row in part]) for part in (log[:100], log[-100:])]
        say(f"The policy flipped {rates[0]:.0%} of its first episodes and {rates[1]:.0%} of its last.")


class Update:
    """Improves a policy from the episodes that it has just played."""

    def __init__(self, policy: Policy, learner: Learner, learning_rate: float) -> None:
        self.policy, self.learner = policy, learner
        self.actor = torch.optim.Adam(policy.actor.parameters(), lr=learning_rate)
        self.critic = torch.optim.Adam(policy.critic.parameters(), lr=learning_rate / _CRITIC_STEPS)

    @torch.enable_grad()
    def __call__(self, episodes: Sequence[Episode]) -> None:
        """One step of the actor, and a few of the critic if the learner has one."""
        if not episodes:
            return
        steps = [step for episode in episodes for step in episode.steps]
        states = torch.from_numpy(np.stack([step.state for step in steps]))
        actions = torch.tensor([float(step.substituted) for step in steps])
        rewards = torch.tensor([step.reward / FLIP_REWARD for step in steps])
        discounts = _DISCOUNT**actions
        discounts[np.cumsum([len(episode.steps) for episode in episodes]) - 1] = 0
        returns = rewards.clone()
        for index in reversed(range(len(steps) - 1)):
            returns[index] += discounts[index] * returns[index + 1]
        values = self.policy.critic(states).detach()
        advantages = {
            "reinforce": returns,
            "baseline": returns - values,
            "actor-critic": rewards + discounts * values.roll(-1) - values,
        }[self.learner]
        taken = torch.distributions.Bernoulli(logits=self.policy.actor(states)).log_prob(actions)
        _descend(self.actor, -(taken * advantages).sum() / len(episodes))
        for _ in range(0 if self.learner == "reinforce" else _CRITIC_STEPS):
            _descend(self.critic, (self.policy.critic(states) - returns).square().mean())


def _descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()


def _passages(texts: Sequence[str], count: int, seed: int) -> list[str]:
    """Short texts, which flip often enough to learn from and cost little."""
    sentences = [" ".join(part.split()[:_PASSAGE_WORDS]) for text in texts for part in _SENTENCE_END.split(text)]
    sentences = [sentence for sentence in sentences if re.search(r"[^\W\d]{2}", sentence)]
    if count and not sentences:
        raise InputError("The training rows hold no words to learn from. Check --train-data.")
    random.Random(seed).shuffle(sentences)
    return list(islice(cycle(sentences), count))


def _tasks(environment: Environment, texts: list[str], seed: tuple[int, int]) -> list[Task]:
    environment.predictor.start_over({})
    seeds = np.random.default_rng(seed).integers(2**32, size=len(texts)).tolist()
    return [
        Task(
            text=text,
            doc=doc,
            editable=parser.editable_words(doc, pos=(), keep_entities=False),
            probabilities=view,
            target=int(np.argsort(-view, kind="stable")[1]),
            seed=own_seed,
            max_queries=2**31,
        )
        for text, doc, view, own_seed in zip(
            texts, parser.parser().pipe(texts), environment.predictor(texts), seeds, strict=True
        )
    ]


def _plot(log: list[dict[str, float]], learner: str, file: Path) -> None:
    from matplotlib.figure import Figure

    figure, span = Figure(figsize=(11, 3.2), layout="constrained"), max(1, len(log) // 8)
    titles = {"reward": "Reward", "steps": "Episode length, in steps", "substitutions": "Substitutions"}
    for axes, (column, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
        values = np.array([row[column] for row in log])
        axes.plot(range(1, len(log) + 1), values, ".", alpha=0.15)
        axes.plot(range(span, len(log) + 1), np.convolve(values, np.ones(span) / span, "valid"), color="C0")
        axes.set(title=title, xlabel="Episode")
    figure.suptitle(f"{learner}: each episode, and the mean of the last {span}")
    figure.savefig(file, dpi=120)
