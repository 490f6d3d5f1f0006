"""Individual fairness on arrays: the pair kernel, graphs, objectives and solvers."""
