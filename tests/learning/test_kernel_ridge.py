import numpy as np
from scipy.interpolate import RBFInterpolator

from parttrack.learning.kernel_ridge import KernelRidge, cosines


def test_predictions_are_those_of_scipys_gaussian_smoother():
    vectors = np.random.default_rng(0).standard_normal((50, 5), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    known, asked = vectors[:30], vectors[30:]
    model = KernelRidge(known[:8], known[8:], sharpness=6, ridge=0.05)
    # Between unit vectors, the squared distance is 2 · (1 − cosine).
    reference = RBFInterpolator(
        known, np.arange(30) < 8, kernel="gaussian", epsilon=3**0.5, smoothing=0.05, degree=-1
    )
    scores = model.predict(cosines(asked, model.examples))
    np.testing.assert_allclose(scores, reference(asked), atol=1e-4)
