int built_here(void) { return 7; }
