# Nine classifiers on three of scikit-learn's bundled datasets, each tuned on its default grid.
datasets: [iris, wine, breast_cancer]
classifiers: [nn, svm, src, crc, tptssr, atpcrc, lsptsvm, lstsvm, twsvm]
protocol: {kind: kfold, folds: 10}
metrics: [accuracy]
significance: {reference: lsptsvm}
