"""The manual agrees with itself and with the source."""

import functools
import re

import pytest
import yaml

from gpu_runfiles._lock import requirements
from gpu_runfiles._vendors import VENDORS
from support import manual, stacks
from support.commands import REPOSITORY

BLOCKS = manual.blocks(*manual.PAGES)


def test_every_block_is_run_or_has_a_reason():
    followed = [block for page in manual.WALKTHROUGHS for block in manual.steps(page)]
    others = [block for block in BLOCKS if block not in followed and not block.is_snippet]
    assert [str(block) for block in others if not block.excuse] == []
    assert {block.excuse for block in others} == set(manual.NOT_RUN)


WHOLE_YAML = [one for one in BLOCKS if one.language == "yaml" and ", continued" not in one.text]


@pytest.mark.parametrize("block", WHOLE_YAML, ids=str)
def test_a_gpu_yaml_parses(block, tmp_path):
    (tmp_path / "gpu.yaml").write_text(block.text)
    assert requirements.read(tmp_path / "gpu.yaml").sdks


@pytest.mark.parametrize("page", [*manual.PAGES, "CHANGELOG.md", "examples/README.md"])
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", manual.prose(page)):
        target = (REPOSITORY / page).parent / path if path else REPOSITORY / page
        assert target.exists(), path
        assert not anchor or anchor in manual.anchors(target.read_text()), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page():
    assert set(re.findall(r"^\| \[.*?\]\((.*?)\)", manual.read("README.md"), re.MULTILINE)) == {
        *manual.PAGES[1:]
    }


def test_the_workflow_and_the_limits_have_the_stacks_that_are_tested():
    jobs = yaml.safe_load(manual.read(".github/workflows/test.yml"))["jobs"]
    assert jobs["stacks"]["strategy"]["matrix"]["stack"] == list(map(str, stacks.STACKS))
    rows = re.findall(r"^\| (\d[\d.]+) \| ([\d., ]+) \|$", manual.read("docs/limits.md"), re.M)
    assert {bazel: versions.split(", ") for bazel, versions in rows} == stacks.TABLE


@functools.cache
def sources() -> list[str]:
    """Returns the product's files, with each string that is split over lines made whole."""
    paths = [*REPOSITORY.glob("launcher/**/*"), *REPOSITORY.glob("third_party/fetch/*")]
    texts = [
        path.read_text() for path in paths if path.suffix in (".py", ".bzl", ".c", ".sh", ".tpl")
    ]
    return [re.sub(r"""["'],?\n\s*f?["']|\\\n""", "", text) for text in texts]


def quoted_messages() -> list[str]:
    tables = re.findall(
        r"^\| Message \|.*\n.*\n((?:\|.*\n)+)", manual.read("docs/troubleshooting.md"), re.MULTILINE
    )
    return [row.split("|")[1].strip().strip("`") for table in tables for row in table.splitlines()]


@pytest.mark.parametrize("message", quoted_messages())
def test_a_quoted_message_is_in_the_source(message):
    pattern = re.compile(manual.pattern(message, ".{0,300}"), re.DOTALL)
    assert any(map(pattern.search, sources()))


@pytest.mark.parametrize("vendor", VENDORS, ids=lambda vendor: vendor.name)
def test_the_manual_has_all_of_a_vendors_names(vendor):
    names = {
        "docs/reference.md": [export.variable for export in vendor.exports],
        "docs/sources.md": [component.name for component in vendor.components],
        "docs/tests.md": vendor.caches,
    }
    names["docs/kernels.md"] = vendor.compiler.tools
    for page, wanted in names.items():
        assert [name for name in wanted if f"`{name}`" not in manual.read(page)] == []
