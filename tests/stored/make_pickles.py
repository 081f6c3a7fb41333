"""Makes 0.1.0/pickles.zip: a small pickle of each kind of model, and what it gave for new data.

Run it from tests/, with pathkern 0.1.0 on the path: python -m stored.make_pickles ZIP
"""

import io
import pickle
import sys
import zipfile

import joblib
import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import pathkern as pk
from pathkern.preprocessing import Imputer, Resampler, ZNormalizer
from stored.cases import Cauchy, Forgetful, MeanGap, NarrowGak, city_blocks, collection, outputs


def windows(**options):
    return pk.WindowPathKernel(segments=2, banks=1, **options)


def substitution():
    return pk.SubstitutionKernel(np.eye(4) + 0.2, "ACGT")


def models():
    """By the kind of data that each is fitted on."""
    ridge, regressor, features = pk.KernelClassifier, pk.KernelRegressor, pk.KernelFeatures
    on_rows = [
        name for name in pk.list_kernels() if isinstance(pk.get_kernel(name), pk.VectorKernel)
    ]
    return {
        "rows": {
            **{name: pk.get_kernel(name) for name in on_rows},
            "raw_chebyshev": make_pipeline(
                StandardScaler(), pk.ModifiedChebyshevKernel(2, normalize=False, gamma=0.1)
            ),
            "svc_modified_chebyshev": pk.KernelSVC("modified_chebyshev"),
            "ridge_repaired": ridge("second_kind_chebyshev"),
            "primal_linear": regressor("linear", n_components=5),
            "primal_polynomial": ridge("polynomial", n_components=30),
            "users_vectors": ridge(Cauchy()),
            "users_own_state": Forgetful(),
            "nystrom_users_own_state": ridge(Forgetful(), n_components=5),
            "features_users": features(Cauchy(), 5),
        },
        "letters": {"delta": pk.DeltaKernel(), "substitution": substitution()},
        "series": {
            "path": pk.PathKernel(),
            "path_float32": pk.PathKernel(sigma=1, dtype=np.float32),
            "window_path": windows(),
            "auto": ridge(),
            "auto_regressor": regressor(),
            "auto_compact": ridge(n_components=300),
            "ridge_windows": ridge(windows(view="shapes"), class_weight="balanced"),
            "primal_path": ridge(pk.PathKernel(sigma=3), n_components=400),
            "features_path": features(pk.PathKernel(sigma=3, normalize=False)),
            "features_inversion": features(pk.InversionInvariant(pk.PathKernel(ground="linear"))),
            "features_windows": features(windows()),
            "svc": pk.KernelSVC(windows()),
            "svc_binary": pk.KernelSVC("gak", C=3.0),
            "svr": pk.KernelSVR("gak"),
            "svr_no_support": pk.KernelSVR("gak", epsilon=9.0),
            "ridge_flattened": ridge("gaussian"),
            "users_sequences": MeanGap(2.0),
            "svc_users": pk.KernelSVC(MeanGap()),
            "precomputed": make_pipeline(pk.GlobalAlignmentKernel(), SVC(kernel="precomputed")),
            "mixed_pipeline": make_pipeline(
                ZNormalizer(), features("gak", 6), StandardScaler(), RidgeClassifier()
            ),
            "search": GridSearchCV(ridge(pk.DTWKernel()), {"penalty": [0.1, 1]}, cv=2),
        },
        "ragged": {
            "gak": pk.GlobalAlignmentKernel(triangular=9, normalize=False),
            "dtw": pk.DTWKernel(sakoe_chiba_radius=2),
            "ground_name": pk.PathKernel(ground="modified_chebyshev"),
            "ground_users": pk.PathKernel(ground=Cauchy()),
            "cost_kernel": pk.GlobalAlignmentKernel(cost=pk.LaplacianKernel()),
            "cost_function": ridge(pk.DTWKernel(cost=city_blocks)),
            "inversion": pk.InversionInvariant(pk.PathKernel(ground="wavelet")),
            "inversion_windows": pk.InversionInvariant(windows(resample=True)),
            "users_preset": ridge(NarrowGak()),
            "auto": ridge(),
            "nystrom": ridge("gak", n_components=7),
            "svc_repaired": pk.KernelSVC(pk.DTWKernel(sigma=9.0)),
            "kmeans": pk.KernelKMeans(3, random_state=0),
            "kmeans_repaired": pk.KernelKMeans(3, pk.DTWKernel(sigma=9.0), random_state=0),
            "neighbors": pk.NeighborsClassifier(3, "distance"),
            "neighbors_soft": pk.NeighborsClassifier(metric="softdtw", metric_params={"gamma": 2}),
            "imputer": Imputer(),
            "resampler": Resampler(),
            "z_normalizer": ZNormalizer(),
            "pipeline": make_pipeline(Imputer(), ZNormalizer(), Resampler(9), ridge("path")),
        },
        "words": {
            "path": pk.PathKernel(),
            "ground_substitution": pk.PathKernel(ground=substitution()),
            "auto": ridge(),
            "auto_compact": ridge(n_components=300),
            "features_path": features(),
            "svc_windows": pk.KernelSVC(windows()),
            "neighbors": pk.NeighborsClassifier(),
        },
        "tokens": {"auto": ridge(), "kmeans": pk.KernelKMeans(2, random_state=0)},
    }


def shrink_the_default():
    """Few features, and every candidate in the blend: small files with every kind of term."""
    from pathkern.estimators import blend, candidates

    candidates._VIEW_SIZES = dict.fromkeys(candidates._VIEW_SIZES, (1, 2))
    candidates.WindowPathKernel = lambda **options: pk.WindowPathKernel(
        **options | {"banks": 1, "segments": min(2, options.get("segments", 2))}
    )
    blend._SHARPNESS = blend._LEAST_WEIGHT = 0


def main(path):
    shrink_the_default()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for kind, named in models().items():
            X, y = collection(kind)
            for name, model in named.items():
                labels = y.clip(0, 1) if "binary" in name else y
                if "regressor" in name:
                    labels = np.column_stack([y, 100 * y**2])
                found = outputs(model.fit(X, labels), kind)
                archive.writestr(f"{kind}-{name}.pkl", pickle.dumps(model))
                with archive.open(f"{kind}-{name}.npz", "w") as file:
                    np.savez(file, **found)
                if name in ("pipeline", "svr"):
                    buffer = io.BytesIO()
                    joblib.dump(model, buffer, compress=3 * (name == "svr"))
                    archive.writestr(f"{kind}-{name}.joblib", buffer.getvalue())
        unfitted = {name: model for named in models().values() for name, model in named.items()}
        archive.writestr("unfitted.pickle", pickle.dumps(unfitted))


if __name__ == "__main__":
    main(sys.argv[1])
