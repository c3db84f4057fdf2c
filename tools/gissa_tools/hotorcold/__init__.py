"""Tools that know Hotter or Colder: its vocabulary, its friend, and the players built for it."""
