"""The loader's matching against a model of it, on generated tables, requests and requesters."""

import itertools

from hypothesis import example, given
from hypothesis import strategies as st

from gpu_runfiles._formats import table
from support import loader_harness
from support.libraries import write_files
from support.loader_model import Model
from support.seeded import seeded

# Few parts, each close to another, so that rows and requests often meet or narrowly miss.
# "libAa" and "libBB" share a bucket.
STEMS = ["libAa", "libBB", "libAaa", "libA", ""]
ENDINGS = [".so", ".so.1", ".so.1.2", ".so.12", ".so.1.2.3", ".so.", ".sox", ".1f.so.1", ""]
FOLDERS = ["sdk", "sdk/lib", "sdk2/lib", "sdk/lib/stubs", "lib"]
FILES = ["one/sdk/lib/libAa.so.1", "two/sdk/lib/libAa.so.1", "two/lib/libBB.so", "two/libA.so"]
FILES += ["one/libAa.so", "one/libAa.so.1", "two/libAa.so.1.2", "two/libBB.so", "two/libA.so.1"]
RULES = {
    *("bundled", "served", "shorter version", "allowed", "unpinned", "private", "private to all"),
    *("driver", "driver by path", "driver found", "false driver", "named", "stranger"),
    *("a tool's own", "for the machine", "the machine's"),
}


def joined(*choices) -> st.SearchStrategy[str]:
    return st.sampled_from(["".join(parts) for parts in itertools.product(*choices)])


@st.composite
def cases(draw, root: str):
    stems = draw(st.lists(st.sampled_from(STEMS), min_size=1, max_size=2, unique=True))
    endings = draw(st.lists(st.sampled_from(ENDINGS), max_size=2, unique=True))
    names = [stem + ending for stem in stems for ending in [".so.1", *endings]]
    name, folders = st.sampled_from(names), [f"{folder}/" for folder in FOLDERS]
    place = joined([root], ["/one", "/two", "/two/lib", "/gone"])
    runfile = joined(["", "", f"{root}/one/"], folders, names)
    pieces = st.sampled_from(["*", "?", "lib", "A", "a", "B", ".so", ".1", "[A]", *stems])
    glob = st.lists(pieces, max_size=4).map("".join)
    scope = st.sampled_from(["first", "second"])
    fields = {
        "gpu-pattern": [glob],
        "base": [st.sampled_from(["", "sdk", "sdk/lib", "sd"]), place],
        "scope": [scope, st.sampled_from(FOLDERS)],
        "serve": [name, runfile],
        "named": [name, runfile],
        "bundled": [name, runfile, joined(["", "ib/", *folders], names)],
        "private": [name, runfile, scope | st.just("*")],
        "gpu": [st.sampled_from(STEMS)],
        "driver": [st.sampled_from(STEMS)],
        "driver-pattern": [glob],
        "driver-folder": [place],
        "allow": [glob],
        "machine": [st.sampled_from(STEMS)],
        "machine-pattern": [glob],
        "tool-folder": [st.sampled_from(["*/two/*", "*/sdk/lib/*", "*/x"])],
        "prefer": [runfile, joined([f"{root}/two/"], ["libuser.so", *names])],
    }
    rows = []
    for kind, parts in fields.items():
        least = int(kind in ("gpu-pattern", "base", "scope"))
        rows += draw(st.lists(st.tuples(st.just(kind), *parts), min_size=least, max_size=least + 2))

    starts = [f"{root}/one/", f"{root}/two/", "one/", "./two//", "/", "/../", "two/x/../"]
    middles = [*folders, "", "sdk/../", "sdk/lib/./", "stubs/../"]
    path = st.tuples(joined([*starts, "$ORIGIN/", "${ORIGIN}/../", "$ORIGINAL/"], middles), name)
    requester = joined(starts, middles, ["libuser.so"])
    paths = draw(st.lists(path.map("".join), min_size=3, max_size=3))
    # One is in or beside a scope's folder, which chance alone seldom gives.
    (*_, base), (*_, scoped) = (
        draw(st.sampled_from(table.select(rows, k))) for k in ("base", "scope")
    )
    near = f"{base}/{scoped}{draw(st.sampled_from(['', '/x', 'x', '/..']))}/"
    paths.append(near + draw(name))
    for *_, ending in table.select(rows, "bundled"):
        paths += [f"/wheel/{ending}", f"/wheel{ending}"]
    requesters = [draw(requester), f"{near}libuser.so"]
    return rows, draw(st.integers(0, len(rows))), [*names, *paths], requesters


def test_the_loader_answers_as_the_model_does(tmp_path):
    write_files(tmp_path, dict.fromkeys(FILES, ""))
    applied = set()

    # Chance seldom reaches the rules for a name that is not served exactly.
    inexact = [("gpu-pattern", "libAa"), ("serve", "libAa.so.1", "/x"), ("allow", "libAa.so.2")]

    machines = [*inexact, ("machine", "libAa"), ("tool-folder", "*/two/*")]
    askers = ["/program", f"{tmp_path}/two/tool"]

    @seeded(250)
    @example((machines, 0, ["libAa.so.1.2", "libAa.so.3"], askers))
    @example((inexact, 0, ["libAa.so.1.2", "libAa.so.2"], ["/program"]))
    @given(cases(str(tmp_path)))
    def compare(case):
        rows, in_file, requests, requesters = case
        # The rows of the included file come before the others.
        (tmp_path / "table").write_bytes(table.encode(rows[:in_file]))
        text = table.encode([*rows[in_file:], ("include", f"{tmp_path}/table")])
        assert loader.ask("table", text.decode()) == ""
        model = Model(rows, tmp_path)
        for request in requests:
            assert loader.ask("search", request) == model.search(request), request
            for requester in requesters:
                rule, answer = model.explain(request, requester)
                assert loader.ask("decide", request, requester) == answer, (request, requester)
                applied.add(rule)

    with loader_harness.running_in(tmp_path) as loader:
        compare()
    assert applied == RULES
