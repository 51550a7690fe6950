-- A store of format version 1, which every later release must open whole.
PRAGMA application_id = 1668048482;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE cells (
    key TEXT PRIMARY KEY, status TEXT NOT NULL, message TEXT, traceback TEXT, params TEXT,
    warnings TEXT, files_read TEXT, tune_seconds REAL, fit_seconds REAL, predict_seconds REAL, cpu_seconds REAL,
    host TEXT, hardware TEXT, jobs INTEGER, finished TEXT DEFAULT CURRENT_TIMESTAMP,
    y_pred BLOB, candidate_scores BLOB, scores BLOB
);
INSERT INTO "cells" VALUES('2bf0777326799aaba1480f3cd56b608b','ok','','','{}',NULL,NULL,0.0,4.56470999779412522912e-04,7.05010999809019267559e-04,1.16344499999998518546e-03,'example','AMD EPYC, 2 cores, Linux x86_64',2,'2027-01-02 12:01:29',X'010000000000000000000000000000000100000001000000',NULL,X'0000000000000000000000000000F03F000000000000F03F0000000000000000000000000000F03F0000000000000000000000000000F03F00000000000000000000000000000000000000000000F03F0000000000000000000000000000F03F');
INSERT INTO "cells" VALUES('0a43f592973908247dd3979a50f7ff06','ok','','','{}',NULL,NULL,0.0,4.70470999971439596265e-04,7.0569300078204832971e-04,1.17800699999992541933e-03,'example','AMD EPYC, 2 cores, Linux x86_64',2,'2027-01-02 12:01:29',X'000000000100000000000000010000000100000000000000',NULL,X'000000000000F03F00000000000000000000000000000000000000000000F03F000000000000F03F00000000000000000000000000000000000000000000F03F0000000000000000000000000000F03F000000000000F03F0000000000000000');
INSERT INTO "cells" VALUES('0c6f9fc315f3ee672170eb1f4895bc75','ok','','','{"C": 1}',NULL,NULL,4.14093700055673252791e-03,6.49880000310076866298e-04,1.17253999633248895406e-04,7.35017000000004472326e-04,'example','AMD EPYC, 2 cores, Linux x86_64',2,'2027-01-02 12:01:29',X'010000000000000000000000000000000100000001000000',NULL,X'577096311831F0BF577096311831F03F14656B86A282ED3F14656B86A282EDBF679446CD4D0FE83F679446CD4D0FE8BF782252E1ADEEE73F782252E1ADEEE7BFA06C10891E4EE3BFA06C10891E4EE33FB69814CAF208F0BFB69814CAF208F03F');
INSERT INTO "cells" VALUES('40f5a71a60098fbea6ddefdadacf36cb','ok','','','{"C": 1}',NULL,NULL,3.06858600015402771532e-03,5.68879000638844445347e-04,1.08692000139853917062e-04,6.79092999999908464303e-04,'example','AMD EPYC, 2 cores, Linux x86_64',2,'2027-01-02 12:01:29',X'000000000100000000000000010000000100000000000000',NULL,X'B15886808113ED3FB15886808113EDBFE4BC28F679F5F2BFE4BC28F679F5F23F1D087D988F3DDF3F1D087D988F3DDFBFE22D0738FF40EDBFE22D0738FF40ED3FC62611227B9BECBFC62611227B9BEC3FBE3E259B5DB7E73FBE3E259B5DB7E7BF');
INSERT INTO "cells" VALUES('92295246476ea1b770e48836c68f8821','error','ValueError: no luck','Traceback','{}',NULL,NULL,0.0,0.0,0.0,0.0,'example','AMD EPYC, 2 cores, Linux x86_64',2,'2027-01-02 12:01:29',NULL,NULL,NULL);
INSERT INTO "cells" VALUES('092c096d8eb55a9b9dcbe24e73ac6950','error','ValueError: no luck','Traceback','{}',NULL,NULL,0.0,0.0,0.0,0.0,'example','AMD EPYC, 2 cores, Linux x86_64',2,'2027-01-02 12:01:29',NULL,NULL,NULL);
CREATE TABLE files (path TEXT, sha256 TEXT, PRIMARY KEY (path, sha256)) WITHOUT ROWID;
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO "meta" VALUES('study','[{"name":"example","seed":0,"protocol":{"kind":"kfold","repeats":1,"folds":2,"test":null,"labeled":[]},"tuning":{"folds":5,"metric":"accuracy","select_on":"validation"},"significance":{"test":null,"reference":null,"alpha":0.05,"correction":"holm","rope":0.01,"posthoc":"wilcoxon"},"metrics":[{"name":"accuracy","function":"toolkit.metrics.formulas:accuracy","higher_is_better":true,"needs":"labels"},{"name":"roc_auc","function":"toolkit.metrics.formulas:roc_auc","higher_is_better":true,"needs":"scores"}],"datasets":[{"name":"cross_planes","source":"cross_planes","sha256":"e12d6335723dc7566cd00842e5cfec3a08e2fcb1b4fbd7637cc891616bc842ce","n_samples":12,"n_features":2,"classes":["-1","1"],"positive":null,"grouped":false,"imputed":false,"encoded":false,"sparse":false,"notes":[]}],"tasks":[{"dataset":"cross_planes","partition":"all","n_splits":2,"n_train":6.0,"n_labeled":6.0,"n_test":6.0,"n_test_seen":0.0,"inner_folds":3,"contestants":[{"name":"nn","estimator":"toolkit_classifiers:NN","params":{},"grid":{},"preprocess":["minmax"],"semi_supervised":false},{"name":"svm","estimator":"toolkit_classifiers:SVM","params":{},"grid":{"C":[1,100]},"preprocess":["minmax"],"semi_supervised":false},{"name":"Broken","estimator":"m.py:Broken","params":{},"grid":{},"preprocess":["minmax"],"semi_supervised":false}],"fixed_test":false}],"config_text":"datasets: [{use: cross_planes, params: {n_samples: 12}}]\nclassifiers: [nn, {use: svm, grid: {C: [1, 100]}}, \"m.py:Broken\"]\nprotocol: {folds: 2}\nmetrics: [accuracy, roc_auc]\n","versions":{"python":"3.11.7","classifier-bench":"0.1.0","numpy":"2.4.6","scipy":"1.17.1","scikit-learn":"1.9.1","numba":"0.68.1"},"hardware":"AMD EPYC, 2 cores, Linux x86_64","notes":["cross_planes: the rarest class allows only 3 inner folds for tuning, not 5."]}]');
CREATE TABLE plan (
    task INTEGER, split INTEGER, classifier INTEGER, split_key TEXT NOT NULL, key TEXT NOT NULL, search_key TEXT,
    PRIMARY KEY (task, split, classifier)
) WITHOUT ROWID;
INSERT INTO "plan" VALUES(0,0,0,'2fcbd8d9b4d2fe27fc44e9356a31a6dc','2bf0777326799aaba1480f3cd56b608b',NULL);
INSERT INTO "plan" VALUES(0,0,1,'2fcbd8d9b4d2fe27fc44e9356a31a6dc','0c6f9fc315f3ee672170eb1f4895bc75',NULL);
INSERT INTO "plan" VALUES(0,0,2,'2fcbd8d9b4d2fe27fc44e9356a31a6dc','92295246476ea1b770e48836c68f8821',NULL);
INSERT INTO "plan" VALUES(0,1,0,'fb4359a0899f425e628dad878351836b','0a43f592973908247dd3979a50f7ff06',NULL);
INSERT INTO "plan" VALUES(0,1,1,'fb4359a0899f425e628dad878351836b','40f5a71a60098fbea6ddefdadacf36cb',NULL);
INSERT INTO "plan" VALUES(0,1,2,'fb4359a0899f425e628dad878351836b','092c096d8eb55a9b9dcbe24e73ac6950',NULL);
CREATE TABLE splits (key TEXT PRIMARY KEY, test_rows BLOB NOT NULL, y_true BLOB NOT NULL);
INSERT INTO "splits" VALUES('2fcbd8d9b4d2fe27fc44e9356a31a6dc',X'010000000200000004000000070000000800000009000000',X'010000000000000000000000000000000100000001000000');
INSERT INTO "splits" VALUES('fb4359a0899f425e628dad878351836b',X'000000000300000005000000060000000A0000000B000000',X'000000000100000000000000010000000100000000000000');
COMMIT;
