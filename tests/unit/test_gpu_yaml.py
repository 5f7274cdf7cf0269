"""What gpu.yaml may look like, and the messages for what it may not."""

import dataclasses

import pytest

from gpu_runfiles._formats.errors import UserError
from gpu_runfiles._lock import document, requirements

GOOD = """\
sdks:
  cuda:
    sources:
      - kind: pypi
        url: http://127.0.0.1/simple
        packages: [blas==12.10, fft]
"""


@pytest.fixture
def read(tmp_path):
    def read(content: str | bytes):
        file = tmp_path / "gpu.yaml"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        (sdk,) = requirements.read(file).sdks
        return [dataclasses.replace(source, where="") for source in sdk.sources]

    return read


def test_scalars_stay_text(read):
    (source,) = read(GOOD.replace("fft", "12.10, no, 010"))
    assert source.packages == ("010", "12.10", "blas==12.10", "no")


@pytest.mark.parametrize(
    "content",
    [
        GOOD.replace("\n", "\r\n"),
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        f"---\n# Größe\n{GOOD}...\n",
        GOOD.replace("kind: pypi", "Kind: PyPI"),
        GOOD.replace("blas==12.10, fft", "FFT, 'blas == 12.10', fft"),
        GOOD.replace("simple", "simple/").replace("http", "HTTP"),
        GOOD.replace("- kind", "  kind"),
        GOOD + "        exclude: []\n",
        GOOD + "        exclude:\n",
        GOOD + "        exclude: null\n",
        GOOD.replace("  ", "\xa0\xa0"),
    ],
)
def test_spellings_of_one_wish(read, content):
    assert read(content) == read(GOOD)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("sdks: {}", ":1: `sdks` is empty"),
        ("- a", ":1: the file must be lines of `key: value`"),
        (GOOD.replace("sdks", "sdk"), ":1: .*Did you mean sdks"),
        (GOOD.replace("packages", "package"), ":6: .*Did you mean packages"),
        (GOOD.replace("pypi", "pipy"), ":4: .*The choices are pypi, conda"),
        (GOOD.replace("kind: pypi", "name: a"), ":4: this source lacks `kind`"),
        (GOOD.replace("pypi", "conda"), ":5: 'url' is not known"),
        (GOOD.replace("cuda", "../cuda"), ":2: .*can't be a name"),
        (GOOD.replace("http://", ""), ":5: an address starts with"),
        (GOOD.replace("blas==12.10, fft", ""), ":6: `packages` is empty"),
        (GOOD.replace("fft", "{a: b}"), ":6: an item of `packages` must be"),
        (GOOD.replace("  cuda", "\tcuda"), ":2: .*Use spaces, not tabs"),
        (GOOD.replace("kind: ", "kind:"), ":5: .*line above, put a space after"),
        (GOOD.replace(" url", "url"), ":5: .*Indent it like"),
        (GOOD.replace("]", ""), ":7: .*bracket or quote from line 6"),
        (GOOD.replace("==12.10", ">=12,<13"), ":6: '<13' is not one package"),
        (GOOD.replace("[blas==12.10, fft]", "blas, fft"), ":6: .*not one package"),
        (GOOD.replace("fft", "\u201cfft\u201d"), ":6: .*plain quotes"),
        (GOOD.replace("fft", "fft\u200b"), ":6: .*invisible character"),
        (GOOD.replace("- kind", "- &a\n        kind") + "      - <<: *a", ":8: merging"),
        (GOOD + "    gfx: [gfx9\uff142]", ":7: .*like .gfx90a"),
        (GOOD + "        packages: [a]", ":7: packages is given twice"),
        (GOOD + "        exclude: [fft==1]", ":7: .*name alone"),
        (GOOD + "        exclude: fft, blas", ":7: .*name alone"),
        (GOOD + "platforms: [linux-x86-64]", ":7: .*Did you mean linux-x86_64"),
        (GOOD + "---\n" + GOOD, ":7: this is not YAML"),
        ((GOOD + "# Größe").encode("latin-1"), "Save it as UTF-8"),
        ("#" * (document.MAX_BYTES + 1), "limit of 256 KiB"),
        (GOOD + "    gfx: [mi300]", r":7: 'mi300' can't be .*like \[gfx90a"),
        (GOOD + "    gfx: []", ":7: `gfx` is empty"),
        (GOOD + "      - {kind: apt, suite: jammy}", ":7: no apt source .* has `packages`"),
        (GOOD + "      - {kind: apt, suite: jammy main}", ":7: .*can't be `suite`"),
        (GOOD + "      - {kind: redist, packages: [a]}", ":7: .*lacks `version`"),
        (GOOD + "      - {kind: archive}", ":7: .*either `url`, or `file`"),
        (GOOD + "      - {kind: archive, file: a.zip, sha256: abc}", ":7: .*64 hexadecimal"),
        ("[" * 5000, "nested too deeply"),
        ("sdks: &loop [*loop]", "over 20000 values"),
    ],
    ids=lambda value: repr(value)[-40:],
)
def test_mistakes_are_named(read, content, cause):
    with pytest.raises(UserError, match=cause):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"there is no .*absent\.yaml"):
        requirements.read(tmp_path / "absent.yaml")
