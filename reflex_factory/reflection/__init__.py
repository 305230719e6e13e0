"""From pairs to skills, and from skills to SR, KR and UR rows."""
