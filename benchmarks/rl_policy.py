"""Trained policies against one that tosses a coin, on texts that they were not trained on.

    python -m benchmarks.rl_policy --count 200 --learners actor-critic baseline reinforce

Policies are trained on other Amazon and Yelp sentences and kept in the cache, each with its plot, `training.png`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from benchmarks.editor_runs import arguments, chain_for, sample_texts, show, tasks_for
from cfdata.editors.rl.episode import Agent
from cfdata.editors.search import run, together


def measure(
    kind: str = "sentences", count: int = 200, learners: Sequence[str] = ("actor-critic",), episodes: int = 600
) -> list[dict[str, Any]]:
    """Flip rate and substitutions. `saved` is the mean per-text gain over the coin, with its 95% margin."""
    texts, training = sample_texts(kind, count), sample_texts("sentences", 1000, training=True)
    policies = {"random": {"episodes": 0}} | {name: {"learner": name, "episodes": episodes} for name in learners}
    rows, coin = [], None
    for name, settings in policies.items():
        chain = chain_for("rl", train_on=training, settings={f"editor.{key}": value for key, value in settings.items()})
        agent = chain.editor
        assert isinstance(agent, Agent)
        played = run(together([agent.environment.play(task, agent.policy) for task in tasks_for(chain, texts)]))
        flipped, used = np.array([e.flipped for e in played]), np.array([e.substitutions for e in played])
        coin = used if coin is None else coin
        rows.append(
            {
                "policy": name,
                "flipped %": 100 * float(flipped.mean()),
                "substitutions": float(used.mean()),
                "saved": f"{np.mean(coin - used):.2f} ± {1.96 * np.std(coin - used) / len(texts) ** 0.5:.2f}",
                "substitutions a flip": float(used[flipped].mean()),
                "words changed a flip": float(np.mean([len(e.edits) for e in played if e.flipped])),
            }
        )
    return rows


def main() -> None:
    """Print the table."""
    parser = arguments(__doc__, kind="sentences", count=200)
    parser.add_argument("--learners", nargs="+", default=["actor-critic"])
    parser.add_argument("--episodes", type=int, default=600)
    given = parser.parse_args()
    show(f"{given.count} {given.kind}", measure(given.kind, given.count, given.learners, given.episodes))


if __name__ == "__main__":
    main()
