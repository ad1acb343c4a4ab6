import pytest

from cfdata.errors import InputError
from cfdata.hub_upload.spaces import publish_metrics


def test_modules_become_private_spaces_and_a_second_run_commits_nothing(hub):
    names = publish_metrics("org", dry_run=True)
    assert "org/inconsistency" in names and not hub.requests
    for _ in range(2):
        assert publish_metrics("org") == names
    for name in names:
        space = hub.repos[f"spaces/{name}"]
        assert space.private and len(space.commits) == 2
        assert {f"{name.removeprefix('org/')}.py", "README.md", "requirements.txt", "index.html"} <= set(space.files())


def test_someones_space_of_the_same_name_stops_the_upload(hub):
    hub.put("spaces/org/inconsistency", {"app.py": b"print()"})
    with pytest.raises(InputError, match="did not write"):
        publish_metrics("org")
    assert not any(request.startswith("POST") for request in hub.requests)
