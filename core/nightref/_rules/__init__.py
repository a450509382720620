"""What rulesets, plugins and features declare, and the catalog of those that a bot has."""
