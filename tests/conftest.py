import pytest

from cluster import Cluster
from workspace import SHARED_DATA, Workspace


@pytest.fixture
def ws(tmp_path):
    workspace = Workspace(tmp_path.resolve() / "ws")
    yield workspace
    workspace.close()


@pytest.fixture
def cluster(request, ws):
    """A cluster of the test's own, which `ws` submits to. Mark the test `cluster` to shape it."""
    shape = request.node.get_closest_marker("cluster")
    with Cluster(**(shape.kwargs if shape else {})) as started:
        ws.use(started)
        yield started


@pytest.fixture(scope="session")
def allocation():
    with Cluster(nodes=1) as started:
        yield started, started.allocate("--exclusive", "--mem=0", "--gres=gpu:2")


@pytest.fixture(params=["local", "step", "packed"])
def anywhere(request, ws):
    """`ws`, running locally or in a Slurm allocation, with two GPUs either way."""
    if request.param == "local":
        ws.env["CUDA_VISIBLE_DEVICES"] = "0,1"
    else:
        started, ws.env["SLURM_JOB_ID"] = request.getfixturevalue("allocation")
        ws.use(started)
        ws.options += ["--launch", request.param]
    return ws


@pytest.fixture
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip(f"the public test data is not at {SHARED_DATA}")
    return SHARED_DATA
