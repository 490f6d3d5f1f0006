"""Tables and sentences, drawn for a terminal, Markdown or a notebook."""
