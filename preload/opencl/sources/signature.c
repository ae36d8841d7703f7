// A look at a parameter list, word by word.
#include "preload/opencl/sources/signature.h"

#include <string.h>

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// A word, or one other character. Empty at the end of the text.
struct token {
    const char *start;
    size_t length;
};

static struct token after(struct token token)
{
    const char *at = token.start + token.length;
    for (;;) {
        at += strspn(at, " \t\r\n\f\v\\");
        bool is_block = strncmp(at, "/*", 2) == 0;
        if (!is_block && strncmp(at, "//", 2) != 0)
            break;
        const char *end = strstr(at + 2, is_block ? "*/" : "\n");
        at = end ? end + 1 + is_block : at + strlen(at);
    }
    size_t length = strspn(at, WORD_CHARACTERS);
    return (struct token){at, length ? length : *at != '\0'};
}

static bool is(struct token token, const char *text)
{
    return strncmp(token.start, text, token.length) == 0 && !text[token.length];
}

static bool is_keyword(struct token token, const char *keyword)
{
    if (strncmp(token.start, "__", 2) == 0)
        token = (struct token){token.start + 2, token.length - 2};
    return is(token, keyword);
}

// The opening parenthesis of the only declaration, or an empty token.
static struct token find_list(const char *source, const char *kernel)
{
    struct token list = {"", 0}, previous = list;
    for (struct token token = after((struct token){source, 0}); token.length;
         previous = token, token = after(token)) {
        if (!is(token, kernel) || !is(previous, "void") || !is(after(token), "("))
            continue;
        if (list.length)
            return (struct token){"", 0};
        list = after(token);
    }
    return list;
}

// `is_constant` may be NULL. Returns the number of parameters, or 0 where the list is not plain.
static size_t read_list(struct token token, bool *is_constant)
{
    size_t count = 0;
    bool is_const = false, has_promise = false;
    while ((token = after(token)).length && !is(token, "(") && !is(token, "#")) {
        is_const |= is(token, "const") || is_keyword(token, "constant");
        has_promise |= is_keyword(token, "read_only");
        // Only what the last star points at counts. Without one, the type may be a pointer's name.
        if (is(token, "*") || is(token, "[")) {
            has_promise = is_const;
            is_const = false;
        }
        if (!is(token, ",") && !is(token, ")"))
            continue;
        if (is_constant)
            is_constant[count] = has_promise;
        count++;
        has_promise = is_const = false;
        if (is(token, ")"))
            return count;
    }
    return 0;
}

bool signature_find_constants(const char *source, const char *kernel, bool *is_constant,
                              size_t count)
{
    struct token list = find_list(source, kernel);
    return list.length && read_list(list, NULL) == count && read_list(list, is_constant);
}
