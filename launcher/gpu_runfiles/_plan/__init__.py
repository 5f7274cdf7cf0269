"""Works out, from a program's files alone, which name means which runfile and what to export."""
