"""From scikit-learn to Verilog, two ways. Files go to build/."""

from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import teachuse

X, y = load_wine(return_X_y=True)

# A perceptron that can go on learning in hardware.
search = GridSearchCV(teachuse.PerceptronClassifier(), {"input_bits": [4, 8]}).fit(X, y)
print(f"{search.best_params_}: {search.best_score_:.1%} by cross-validation")
print(search.best_estimator_.to_verilog("build/wine"))

# A classifier trained in floating point, brought in and frozen.
floating = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
quantised = teachuse.from_sklearn(floating, X, y, weight_bits=6)
print(f"6-bit weights lose {100 * quantised.accuracy_lost:.1f} points")
print(teachuse.verilog(quantised.network, "build/wine", name="logistic", frozen=True).verilog)
