#define QUOTED(word) #word
#define TEXT(word) QUOTED(word)
const char *owner(void) { return TEXT(OWNER); }
