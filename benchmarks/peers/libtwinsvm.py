"""LIBTwinSVM 0.3.0 as a peer, in a process of its own: it is GPL and needs NumPy 1.

    python -m venv ENV
    ENV/bin/pip install "numpy==1.26.*" "cython<3" "setuptools<60" wheel scikit-learn
    ENV/bin/pip install --no-build-isolation --no-deps libtwinsvm==0.3.0   # needs libarmadillo-dev
    export LIBTWINSVM_PYTHON=ENV/bin/python

That interpreter runs this file, which then answers one request a line.
"""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import numpy as np


@contextmanager
def serve(python, folder, X, y, X_test):
    """Yield `fit_predict(class name, **params)`. The process has its imports and data before that."""
    np.savez(folder / "data.npz", X=X, y=y, X_test=X_test)
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    command = [python, "-P", __file__, folder / "data.npz"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as process:

        def fit_predict(name, **params):
            print(json.dumps([name, params]), file=process.stdin, flush=True)
            return np.array(json.loads(process.stdout.readline()))

        assert process.stdout.readline() == "ready\n", "LIBTwinSVM did not start"
        yield fit_predict


def main():
    from libtsvm import estimators

    data = dict(np.load(sys.argv[1]))
    print("ready", flush=True)
    for line in sys.stdin:
        name, params = json.loads(line)
        model = getattr(estimators, name)(**params)
        model.fit(data["X"], data["y"])
        print(json.dumps(np.ravel(model.predict(data["X_test"])).tolist()), flush=True)


if __name__ == "__main__":
    main()
