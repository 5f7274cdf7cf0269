"""Splits a flag into words, as cc_library does."""

visibility("//...")

def split_words(text, attribute):
    """Follows a shell's rules for spaces, quotes and backslashes, and expands nothing.

    Args:
      text: One entry of an attribute such as `copts`.
      attribute: Its name, for a message.

    Returns:
      The list of words.
    """
    words, word, quote, is_escaped = [], None, "", False
    for character in text.elems():
        if is_escaped:
            word += ("\\" if quote and character not in "\"\\" else "") + character
            is_escaped = False
        elif not quote and character in " \t":
            words, word = words + [word], None
        else:
            word = word or ""
            if character == "\\" and quote != "'":
                is_escaped = True
            elif character == quote or (not quote and character in "\"'"):
                quote = "" if quote else character
            else:
                word += character
    if quote or is_escaped:
        remedy = "Close the quote, or double the backslash."
        fail("`%s` has %r, which ends inside a quote or with a backslash. %s" % (attribute, text, remedy))
    return [each for each in words + [word] if each != None]
