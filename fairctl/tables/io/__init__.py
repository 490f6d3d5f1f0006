"""Files and pipes, in and out."""
