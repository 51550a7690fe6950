# Run with: toolkit run benchmark.yaml
# Only `datasets` and `classifiers` are required. `toolkit list` shows the names. Paths are relative to this file.
seed: 0

datasets:
  - iris
  - wine
  # - {path: data/mine.csv, target: diagnosis, drop: [id]}    # `toolkit data FILE` shows how a file is read

classifiers:
  - nn
  - svm                                          # tuned on its plugin's grid
  - {use: lsptsvm, grid: {c1: {pow2: [-8, 0]}}}  # tuned on yours
  - {use: crc, grid: none}                       # not tuned
  # - {use: "sklearn.ensemble:RandomForestClassifier", name: RF, params: {n_estimators: 200}}
  # - {use: "my_model.py:MyClassifier", name: mine, grid: {alpha: [0.1, 1, 10]}}

preprocess: [minmax]                  # or [standardize, {pca: 0.98}]; always fitted on training rows only

protocol: {kind: kfold, folds: 10, repeats: 1}
# protocol: {kind: holdout, test: 0.3, repeats: 10}
# protocol: {kind: semi_supervised, labeled: [2, 4, 6], test: 0.5, repeats: 10}

tuning: {folds: 5}                    # inner folds, within the training rows
metrics: [accuracy]                   # the first is the one tuned for

significance: {reference: svm, alpha: 0.05}    # without a reference, all pairs are tested
# resources: {jobs: 2, timeout: 600}           # default: every core, and no limit on a cell's seconds
