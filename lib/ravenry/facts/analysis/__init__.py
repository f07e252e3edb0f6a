"""How varied the questions are, and how like the templates."""
