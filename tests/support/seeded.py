"""Settings for property tests, which try the same examples on every run."""

from hypothesis import HealthCheck, settings


def seeded(examples: int) -> settings:
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
