"""The HTML page, with its chapters and figures."""
