"""What's the Buzz at the command line: choosing keys, showing reports, episodes and figures."""
