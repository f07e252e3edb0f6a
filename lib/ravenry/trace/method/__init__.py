"""What is made of the copies: a reviewer's decisions, and the figures."""
