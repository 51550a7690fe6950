# Training time from 500 to 1,000,000 rows of 32 features. Parameters are fixed, so nothing is selected.
datasets:
  - {use: ndc, name: NDC-500, params: {n_samples: 500}}
  - {use: ndc, name: NDC-1k, params: {n_samples: 1000}}
  - {use: ndc, name: NDC-5k, params: {n_samples: 5000}}
  - {use: ndc, name: NDC-10k, params: {n_samples: 10000}}
  - {use: ndc, name: NDC-50k, params: {n_samples: 50000}}
  - {use: ndc, name: NDC-100k, params: {n_samples: 100000}}
  - {use: ndc, name: NDC-500k, params: {n_samples: 500000}}
  - {use: ndc, name: NDC-1m, params: {n_samples: 1000000}}
protocol: {kind: holdout, test: 0.1, repeats: 5}
significance: {reference: LSPTSVM}
resources: {jobs: 1}

classifiers:
  - {use: twsvm, name: TWSVM, params: &fixed {c1: 1}, grid: none}
  - {use: lstsvm, name: LSTSVM, params: *fixed, grid: none}
  - {use: ptsvm, name: PTSVM, params: *fixed, grid: none}
  - {use: lsptsvm, name: LSPTSVM, params: *fixed, grid: none}
  - {use: mvsvm, name: MVSVM, grid: none}
