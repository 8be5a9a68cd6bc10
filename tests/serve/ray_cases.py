"""A real cluster of two nodes. test_ray.py runs this where loopback is the only network."""

import fcntl
import json
import os
import runpy
import signal
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest
import soundfile

import tagstream
from tagstream.distributed import _Worker, tag_dataset
from tests.serve.running import Server, plain, until

EXAMPLE = Path(__file__).parents[2] / "examples" / "ray_serve.py"
TEXTS = [f"Maria Lopez sent {n} letters to John Reed." * (n % 3) for n in range(60)]


@pytest.fixture(scope="module")
def loopback():
    assert not any(link.isup for link in psutil.net_if_stats().values()), "run test_ray.py instead"
    set_flags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


@pytest.fixture(scope="module")
def ray(loopback, toy_site, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    # Without this file Ray asks cloud metadata services where it runs, even with reporting off.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system: use only loopback
        patch.setenv("PYTHONPATH", str(toy_site))
        patch.setenv("TOY_LOADS", str(tmp_path_factory.mktemp("loads")))
        import ray
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            for _ in range(2):
                cluster.add_node(
                    num_cpus=1,
                    node_ip_address="127.0.0.1",
                    include_dashboard=False,
                    object_store_memory=200 << 20,
                )
            ray.init(cluster.address, log_to_driver=False)
            import ray.data

            ray.data.DataContext.get_current().enable_progress_bars = False
            yield ray
        finally:
            ray.shutdown()
            cluster.shutdown()


def labels_by_id(dataset):
    rows = sorted(dataset.take_all(), key=lambda row: row["id"])
    return [[x | {"extra": json.loads(x["extra"])} for x in row["labels"]] for row in rows]


def documents(ray, texts):
    rows = [{"id": number, "text": text} for number, text in enumerate(texts)]
    return ray.data.from_items(rows, override_num_blocks=20)


def test_documents_get_one_processs_labels(ray):
    expected = [plain(labels) for labels in tagstream.load("en-names").tag_many(TEXTS)]
    assert any(expected)
    assert labels_by_id(tag_dataset(documents(ray, TEXTS), "en-names", workers=2)) == expected
    assert len(ray.nodes()) == 2


def test_recordings_get_one_processs_labels(ray, say):
    paths = [say("seven four"), say("six")]
    model = tagstream.load("en-digits")
    expected = [plain(model.tag(soundfile.read(path)[0], rate=22_050)) for path in paths]
    assert all(expected)
    rows = [{"id": number, "bytes": path.read_bytes()} for number, path in enumerate(paths)]
    assert labels_by_id(tag_dataset(ray.data.from_items(rows), model, workers=1)) == expected


def test_a_killed_worker_loses_and_repeats_nothing(ray, toy_site, tmp_path, monkeypatch):
    from tagstream.plugins import registry

    monkeypatch.syspath_prepend(toy_site)
    monkeypatch.setattr(registry, "_registry", None)  # so the toy is found, and later forgotten
    model, gate = tagstream.load("toy"), tmp_path / "gate"
    texts = [*TEXTS[:40], f"wait:{gate}", *TEXTS[40:]]
    expected = [[(label.text, label.start) for label in model.tag(text)] for text in texts]
    gate.touch()
    with ThreadPoolExecutor() as pool:
        job = pool.submit(labels_by_id, tag_dataset(documents(ray, texts), model, workers=2))
        until(gate.with_suffix(".pid").exists, 120)
        victim = gate.with_suffix(".pid").read_text()
        os.kill(int(victim), signal.SIGKILL)
        gate.unlink()
        rows = job.result(120)
    assert [[(label["text"], label["start"]) for label in row] for row in rows] == expected
    loads = {file.name: file.read_text() for file in Path(os.environ["TOY_LOADS"]).iterdir()}
    del loads[str(os.getpid())]
    assert victim in loads and set(loads.values()) == {"loaded\n"}


def test_ray_serve_runs_the_same_app(ray):
    from ray import serve

    with socket.create_server(("127.0.0.1", 0)) as probe:
        server = Server(probe.getsockname()[1])
    # One machine has one such port, so only the head node gets a proxy.
    serve.start(proxy_location="HeadOnly", http_options={"host": "127.0.0.1", "port": server.port})
    try:
        serve.run(runpy.run_path(str(EXAMPLE))["build"]({"models": "en-names", "replicas": "2"}))
        text = TEXTS[2]
        expected = plain(tagstream.load("en-names").tag(text))
        words = [{"text": text[at : at + 9]} for at in range(0, len(text), 9)]
        with ThreadPoolExecutor(12) as pool:
            assert list(pool.map(server.stream, ["en-names"] * 12, [words] * 12)) == [expected] * 12
        assert server.post("/tag/en-names", text).json() == expected
        assert "<title>tagstream" in server.get("/").text
        assert server.get("/models", headers={"Origin": "https://other.test"}).status_code == 403
    finally:
        serve.shutdown()


def test_each_kind_of_row(ray, say):
    path, prices = say("seven four"), [100.0 + tick % 7 for tick in range(130)]
    samples, rate = soundfile.read(path, dtype="int16")
    digits = tagstream.load("en-digits").using(rate=rate)
    for model, item, whole in [
        (digits, str(path), samples),
        (digits, samples, samples),
        (digits, samples.tolist(), samples),
        (tagstream.load("trend"), prices, prices),
        (tagstream.load("en-pos"), "Birds sing.".encode("utf-16"), "Birds sing."),
    ]:
        # One block straight into the worker's class: starting a pool for each would be slow.
        [block] = ray.data.from_items([{"input": item}]).to_arrow_refs()
        [row] = _Worker(model, "input", {})(ray.get(block))["labels"].to_pylist()
        assert row and [x | {"extra": json.loads(x["extra"])} for x in row] == plain(
            model.tag(whole)
        )
