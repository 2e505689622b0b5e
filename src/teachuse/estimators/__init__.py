"""teachuse by the conventions of scikit-learn."""
