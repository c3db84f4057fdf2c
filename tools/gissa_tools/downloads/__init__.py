"""Getting published files and models: from the user's own folder, or by a download that can be trusted."""
