"""Jobs from files to results, as the command and the Python API run them."""
