"""Which texts are taken for a lock."""

load("//third_party/fetch:lock.bzl", "parse_lock")
load(":testing.bzl", "unit_test")

visibility("private")

_ARCHIVE = {"name": "a", "path": "a.tar", "sha256": "0" * 64, "source": "archive", "type": "tar", "version": "1"}
_SDKS = {"sdk": {"platforms": {"linux-x86_64": {"pins": [{"archives": [_ARCHIVE]}]}}}}
_LOCK = json.encode({"format": 1, "sdks": _SDKS})

def _parse_lock(expect):
    expect.equal(parse_lock(_LOCK), (_SDKS, None))
    for text, message in {
        '{"format": 2}': "has format 2",
        '{"format": 1, "sd': "is damaged",
        "{\r\n<<<<<<< HEAD\r\n": "has merge conflict markers",
        "{}": "is damaged",
        '{"format": 1}': "is damaged",
        _LOCK.replace('"archives"', '"a"'): "is damaged",
        _LOCK.replace("0" * 64, ""): "is damaged",
    }.items():
        expect.true(message in (parse_lock(text)[1] or ""), text)

lock_test = unit_test(_parse_lock)
