"""Word vectors for a vocabulary: the stored table, the readers of other formats, and named sources."""

DEFAULT_FRIEND = "sv_core_news_lg"
