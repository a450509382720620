"""A campaign as a command sees it: a draft that is saved whole or not at all."""
