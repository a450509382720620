"""What a ruleset is made of, and the table that it is handed. Nothing here does IO."""
