"""What's the Buzz: route 36 short messages to 6 topics. This folder is a task, and so is its practice set."""

from pathlib import Path

KAGGLE = Path(__file__).parent
PRACTICE = KAGGLE / "practice"
# The public leaderboard counts this many of the messages. Which ones is not published.
PUBLIC_SIZE = 18
