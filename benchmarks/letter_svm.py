"""scikit-learn's RBF SVM on Letter, with C and gamma chosen on a quarter of the training rows."""

from itertools import product

from accuracy import LETTER, splits_for_train, standardised
from datasets import TABLES
from sklearn.svm import SVC
from speed.measuring import heading, row

SETTINGS = [{"C": c, "gamma": g} for c, g in product((10, 100), (1 / 16, 1 / 8, 1 / 4, 1 / 2))]

if __name__ == "__main__":
    (source,) = (table for table in TABLES if table.file == LETTER)
    x, y, test_x, test_y = next(splits_for_train(source, once=True))
    cut, scores = len(y) * 3 // 4, []
    heading("SVC on standardised columns", "Settings", "Rows", "Accuracy")
    for setting in SETTINGS:
        scores.append(standardised(SVC(**setting)).fit(x[:cut], y[:cut]).score(x[cut:], y[cut:]))
        row(str(setting), "validation", f"{scores[-1]:.2%}")
    best = SETTINGS[scores.index(max(scores))]
    row(str(best), "test", f"{standardised(SVC(**best)).fit(x, y).score(test_x, test_y):.2%}")
