# The LSPTSVM paper's comparison of five twin SVMs, linear and RBF. docs/studies.md says which settings are ours.
# For the paper's protocol, set `select_on: test` and `test: paired_t, correction: none` below.
datasets: [australian, bupa, cmc, german, haberman, heart_c, heart_statlog, hepatitis, ionosphere, monk1, monk2, monk3,
           pima, sonar, spect, tic_tac_toe, vote, wdbc, wpbc]
protocol: {kind: kfold, folds: 10}
tuning: {select_on: validation}
significance: {test: corrected_t, correction: holm}

classifiers:
  # The four twins share one grid, so that none has more freedom than another.
  - {use: twsvm, name: TWSVM, grid: &planes {c1: &powers {pow2: [-8, 8, 2]}, c3: *powers, unit_distance: [false, true]}}
  - {use: lstsvm, name: LSTSVM, grid: *planes}
  - {use: ptsvm, name: PTSVM, grid: &axes {<<: *planes, n_axes: [1, 2, 3]}}
  - {use: lsptsvm, name: LSPTSVM, grid: *axes}
  - {use: mvsvm, name: MVSVM, grid: {beta: {pow2: [-14, 8]}, n_axes: [1, 2, 3]}}
  # The kernel forms use their default grids, which include gamma.
  - {use: twsvm, name: TWSVM rbf, params: &rbf {kernel: rbf}}
  - {use: lstsvm, name: LSTSVM rbf, params: *rbf}
  - {use: ptsvm, name: PTSVM rbf, params: *rbf}
  - {use: lsptsvm, name: LSPTSVM rbf, params: *rbf}
  - {use: mvsvm, name: MVSVM rbf, params: *rbf}
  # - {use: "my_model.py:Mine", grid: {C: *powers}}
