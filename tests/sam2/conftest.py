import pytest

from parttrack.sam2 import Network


@pytest.fixture(scope="session")
def build_network(weights):
    """Makes a network of a size and a precision, without the cache."""
    from safetensors.numpy import load_file

    from parttrack.sam2.graphs import build_graphs
    from parttrack.sam2.runtime import Session

    def build(size, precision):
        graphs = build_graphs(load_file(weights), size, precision)
        return Network(size, {name: Session(graph) for name, graph in graphs.items()})

    return build
