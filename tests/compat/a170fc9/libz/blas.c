const char *owner(void);
const char *owner_of_libz(void) { return owner(); }
