"""How an entry of `copts` is split."""

load("//launcher/rules/private/compile:words.bzl", "split_words")
load(":testing.bzl", "unit_test")

visibility("private")

_CASES = {
    "": [],
    "  -a \t-b  ": ["-a", "-b"],
    "-DA='b c' \"d e\"f": ["-DA=b c", "d ef"],
    "'' a": ["", "a"],
    r'-DA=\"b\ c\"': ['-DA="b c"'],
    r"""'\"' "\" \\ \n" "'" """: [r'\"', r'" \ \n', "'"],
}

def _splits(expect):
    expect.equal({case: split_words(case, "copts") for case in _CASES}, _CASES)

words_test = unit_test(_splits)
