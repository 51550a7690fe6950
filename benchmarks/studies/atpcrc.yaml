# The ATPCRC paper's comparison of thirteen methods. docs/studies.md says which settings are ours.
# For the paper's protocol, set `select_on: test` and `test: paired_t, correction: none` below.
datasets:
  - {use: coil20, params: {subset: paper}}
  - {use: extended_yale_b, params: {subset: paper}}
  - {use: usps, params: {subset: paper}}
  # - honda    # has no public copy: docs/data.md says where to put your own
preprocess: [{pca: 0.98}]
protocol: {kind: semi_supervised, labeled: [2, 4, 6], test: 0.5, repeats: 10}
tuning: {select_on: validation}
significance: {reference: ATPCRC, test: corrected_t, correction: holm}

classifiers:
  - {use: nn, name: NN}
  - {use: svm, name: SVM, params: {kernel: poly}}
  - {use: src, name: SRC, grid: {alpha: [0.001, 0.01, 0.03, 0.1, 0.3]}}
  # M runs over 30, 60 ... N. A value above the number of rows means all of them.
  - {use: tptssr, name: TPTSSR, grid: {n_atoms: &labeled {range: [30, 180, 30]}}}
  - {use: sda, name: SDA, grid: {graph_weight: &weights {pow10: [-9, 9, 3]}, ridge: *weights}}
  - {use: spda, name: SPDA, grid: {graph_weight: *weights, ridge: *weights}}
  - {use: sde, name: SDE, grid: {graph_weight: *weights, ridge: *weights}}
  - {use: esde, name: ESDE, grid: {graph_weight: *weights}}
  - {use: tca, name: TCA, grid: {graph_weight: *weights, margin_weight: *weights}}
  - {use: laprls, name: LapRLS, grid: {graph_weight: *weights, ridge: *weights}}
  - {use: fme, name: FME, grid: &three {label_weight: *weights, regression_weight: *weights, residual_weight: *weights}}
  - {use: kfme, name: KFME, grid: *three}
  - {use: atpcrc, name: ATPCRC, grid: {n_atoms: {range: [30, 900, 30]}, n_atoms_labeled: *labeled}}
  # - {use: "my_model.py:Mine", semi_supervised: true, grid: {alpha: *weights}}
