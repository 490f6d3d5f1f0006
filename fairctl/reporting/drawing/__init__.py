"""Charts drawn with matplotlib. They are narrow, so that two fit a page and one fits a phone."""
