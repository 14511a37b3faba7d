"""The annealed tree paper: a C4.5 tree whose features, M and CF are chosen by simulated annealing.

References
----------
Urban Air Quality Analysis and Forecast Based on Intelligent Algorithm with Parameter Optimization and Decision Rules.
"""
