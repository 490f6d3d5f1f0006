"""Table in, result out. These functions are the Python API, and the command line calls them."""
