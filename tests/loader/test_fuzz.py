"""No table crashes or hangs the loader, and it takes none that is not whole.

TEST_FUZZ_SEED and TEST_FUZZ_TABLES give other and longer runs.
"""

import os
import random
import zlib
from collections import Counter

import pytest

from gpu_runfiles._formats import table
from support import loader_harness
from support.commands import run
from support.libraries import build_library
from support.loader_model import FIELD_COUNTS, Model, parse
from support.probe import build_program, environment_of, launcher

PATH_MAX = 4096
WORDS = [*FIELD_COUNTS, *"\t\t\n\n\r*?/.[ \x01\x80\xff", "..", ".so", ".1", "$ORIGIN", "stubs", ""]
SLOW_GLOBS = [
    "*a" * 100 + "b",
    "*" + "a" * 120 + "b",
    "*?" * 130,
    "*" * 5000,
    "*" + ".1" * 60 + "x",
]
NAMES = ["libcudart.so", "libcudart.so.13.1", "libcudart.so.12", "libnccl.so.2", "libcuda.so"]
NAMES += ["libcuda.so.1", "libz.so.1", "libcupti.so.13", "libcudnn_x.so", "", ".", ".so"]
NAMES += ["a" * 250 + ".so", "libcudart.so" + ".1" * 120]
FOLDERS = ["", "", "", "/", "./", "../" * 40, "$ORIGIN/", "${ORIGIN}/../", "sdk/lib/", "a/stubs/"]
FOLDERS += ["triton/lib/"]
TOO_LONG = ["a" * 4199, "a" * 9000 + ".so", "/a" * 2100 + "/libcuda.so", "$ORIGIN" + "/.." * 2000]

CUDART = random.Random(0).randbytes(90_000)

VARIABLE_BODY = """\
base\tsdk\t{0}/sdk
base\t\t{0}
driver-folder\t{0}/host
pin\ta
private\tlibz.so.1\tsdk/lib/libz.so.1\tsdk
"""
FILE_BODY = f"""\
serve\tlibcudart.so\tsdk/lib/libcudart.so.13
serve\tlibcudart.so.13\tsdk/lib/libcudart.so.13
bundled\tlibcupti.so.13\twheel/triton/lib/libcupti.so.13\ttriton/lib/libcupti.so.13
scope\tsdk\tsdk/lib
gpu\tlibcudart
gpu\tlibnccl
gpu-pattern\tlibcudnn*
driver\tlibcuda
driver-pattern\tlibnvidia-*
allow\tlibnccl.so.?
content\tsdk/lib/libcudart.so.13\t90000\t{zlib.adler32(CUDART[:32768] + CUDART[-32768:])}
pin\ta
"""


def with_header(body: str) -> str:
    return f"gpu_runfiles table 1 {zlib.adler32(body.encode('latin-1'))}\n{body}"


def mutate(text: str, chance: random.Random) -> str:
    at = chance.randint(0, len(text))
    lines = text.split("\n")
    line = chance.randrange(len(lines))
    match chance.randrange(10):
        case 0:
            return text[:at]
        case 1:
            return text[:at] + text[at + chance.choice([1, 2, 8, 60]) :]
        case 2:
            return text[:at] + chr(chance.choice([0, chance.randrange(256)])) + text[at + 1 :]
        case 3:
            return text[:at] + chance.choice(WORDS) + text[at:]
        case 4:
            del lines[line]
        case 5:
            lines.insert(line, chance.choice(lines))
        case 6:
            lines[line:line] = [lines[line]] * chance.choice([1, 1, 1, 300])
        case 7:
            kind = chance.choice(list(FIELD_COUNTS))
            fields = [field(chance) for _ in range(FIELD_COUNTS[kind])]
            lines.insert(line, "\t".join([kind, *fields]))
        case _:
            fields = lines[line].split("\t")
            fields[-chance.randint(1, max(1, len(fields) - 1))] = field(chance)
            lines[line] = "\t".join(fields)
    return "\n".join(lines)


def field(chance: random.Random) -> str:
    # Around the size of the loader's buffers, and far beyond.
    length = chance.choice([chance.randint(4000, 4210), 4198, 4199, 4200, 9000])
    long = (chance.choice(["a", "/", "/a", "../"]) * length)[:length]
    return chance.choice([long, *map(chance.choice, [WORDS, SLOW_GLOBS, NAMES, FOLDERS])])


def rows_if_whole(variable: str, folder) -> list | None:
    rows = parse(variable)
    for path in [row[1] for row in rows or [] if row[0] == "include"]:
        path = os.path.join(bytes(folder), path.encode("latin-1"))
        if not os.path.isfile(path):
            return None
        with open(path, "rb") as file:
            included = parse(file.read().decode("latin-1"))
        if included is None:
            return None
        rows = included + rows
    kinds = Counter(row[0] for row in rows or [])
    return rows if kinds["gpu-pattern"] and kinds["include"] <= 1 else None


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.fixture(scope="module")
def loader(folder):
    with loader_harness.running_in(folder) as harness:
        yield harness


def test_mutated_tables_are_refused_or_else_mean_what_they_say(loader, folder):
    chance = random.Random(int(os.environ.get("TEST_FUZZ_SEED", "0")))
    (folder / "host").mkdir()
    (folder / "host/libcuda.so.1").touch()
    (folder / "sdk/lib").mkdir(parents=True)
    (folder / "sdk/lib/libcudart.so.13").write_bytes(CUDART)
    own = VARIABLE_BODY.format(folder)
    outcomes = Counter()
    for _ in range(int(os.environ.get("TEST_FUZZ_TABLES", "3000"))):
        bodies = chance.choice([[own + FILE_BODY], [own + "include\ttable\n", FILE_BODY]])
        texts = [with_header(body) for body in bodies]
        victim, corrected = chance.randrange(len(texts)), chance.random() < 0.7
        text = bodies[victim] if corrected else texts[victim]
        for _ in range(chance.choice([1, 1, 2, 3, 6])):
            text = mutate(text, chance)
        if not victim:
            text = text.replace("\0", "")  # A variable can't hold one.
        texts[victim] = with_header(text) if corrected else text
        (folder / "table").unlink(missing_ok=True)
        (folder / "table").write_bytes(texts[-1].encode("latin-1"))

        rows, problem = rows_if_whole(texts[0], folder), loader.ask("table", texts[0])
        assert bool(problem) == (rows is None), texts
        outcomes[problem] += 1
        if problem:
            continue
        if not corrected:
            assert sorted(parse(text)) == sorted(parse(with_header(bodies[victim])))
        model = Model(rows, folder)
        for _ in range(6):
            request = chance.choice(FOLDERS) + chance.choice(NAMES)
            requester = chance.choice(FOLDERS) + "libuser.so"
            # A longer path is cut off, and is still too long to open.
            answer = loader.ask("decide", request, requester)[: len("load ") + PATH_MAX]
            assert answer == model.decide(request, requester)[: len("load ") + PATH_MAX], texts
        assert loader.ask("search", request) == model.search(request), texts
        loader.ask("decide", *chance.sample([*TOO_LONG, request, requester], 2))
    print(outcomes)
    # Acceptance, and every reason for refusal but a lack of memory.
    assert len(outcomes) == 7


def test_every_truncation_of_a_table_is_refused(loader, folder):
    whole, including = with_header(FILE_BODY), with_header("gpu-pattern\tx\ninclude\tcut\n")
    for length in range(len(whole) + 1):
        (folder / "cut").write_text(whole[:length])
        for variable in whole[:length], including:
            assert bool(loader.ask("table", variable)) == (length < len(whole))


def test_a_table_of_many_megabytes_is_checked_to_its_end(loader, folder):
    text = with_header(f"allow\t{chr(255) * 5_000_000}\n{FILE_BODY}").encode("latin-1")
    for content, problem in (text, ""), (text.replace(b"?", b"*"), "the table is damaged"):
        (folder / "large").write_bytes(content)
        assert loader.ask("table", with_header("include\tlarge\n")) == problem


@pytest.fixture(scope="module")
def launched(cli, folder):
    """The probe, and the environment that the launcher would give it."""
    build_library(folder / "pinned/lib/libcudart.so.13", "pinned")
    return build_program(folder / "probe"), environment_of(launcher(cli, folder / "pinned"))


@pytest.mark.parametrize("fault", ["cut", "row lost", "empty", "folder", "pipe", "endless", "huge"])
def test_a_program_whose_table_file_is_bad_does_not_start(launched, tmp_path, fault):
    probe, env = launched
    path, whole = tmp_path / "table", env[table.VARIABLE]
    env = {**env, table.VARIABLE: with_header(f"include\t{path}\n")}
    path.write_text(whole)
    assert "answer pinned" in run([probe, "libcudart.so"], env=env).stdout
    path.unlink()
    if fault == "folder":
        path.mkdir()
    elif fault == "pipe":
        os.mkfifo(path)
    elif fault == "endless":
        path.symlink_to("/dev/zero")
    elif fault == "huge":
        path.touch()
        os.truncate(path, 1 << 30)
    else:
        texts = {"cut": whole[:-1], "row lost": whole.replace("gpu\tlibnccl\n", ""), "empty": ""}
        path.write_text(texts[fault])
    result = run([probe, "libcudart.so"], env=env, fails=True, timeout=60)
    assert (result.returncode, result.stdout) == (127, "")
    assert "can't start: the table" in result.stderr
    assert f"({path})" in result.stderr
    if fault == "huge":
        assert "can't be read" in result.stderr
