// Prosser's algorithm, on lists of tokens: each token knows the macros that it came out of, and is
// not replaced by one of those again.
#include "preload/opencl/sources/macros.h"

#include <limits.h>
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_EXPANSIONS = 1024, MAX_CHOICES = 64, MAX_DEPTH = 32, ARENA_BYTES = 256 << 10 };

struct macro {
    char *text; // the name, the parameters and the replacement
    size_t name_length;
};

struct token {
    const char *start;
    size_t length;
    bool is_spaced;  // white space comes before it
    uint64_t hidden; // a bit for each choice that it came out of
    struct token *next;
};

struct list {
    struct token *first, *last;
};

// The definition that a name has in the present expansion. Past the last macro it has none.
struct choice {
    size_t first, chosen;
};

struct expansion {
    const struct macros *macros;
    struct choice choices[MAX_CHOICES];
    size_t choice_count, used;
    unsigned depth;
    jmp_buf give_up;
    char text[PATH_MAX];
    _Alignas(struct token) char arena[ARENA_BYTES];
};

size_t macros_word_length(const char *text)
{
    size_t length = 0;
    for (unsigned char c; (c = (unsigned char)text[length]); length++) {
        if (!((c | 0x20) >= 'a' && (c | 0x20) <= 'z') && !(c >= '0' && c <= '9') && c != '_')
            break;
    }
    return length;
}

void macros_define(struct macros *macros, const char *definition)
{
    if (macros->count == macros->capacity) {
        struct macro *list = reallocarray(macros->list, 2 * macros->capacity + 64, sizeof *list);
        if (!list)
            return;
        macros->list = list;
        macros->capacity = 2 * macros->capacity + 64;
    }
    char *text = strdup(definition + strspn(definition, " \t"));
    if (text)
        macros->list[macros->count++] = (struct macro){text, macros_word_length(text)};
}

void macros_clear(struct macros *macros)
{
    for (size_t i = 0; i < macros->count; i++)
        free(macros->list[i].text);
    free(macros->list);
    *macros = (struct macros){0};
}

static void *allocate(struct expansion *expansion, size_t size)
{
    size += -size % _Alignof(struct token);
    if (size > ARENA_BYTES - expansion->used)
        longjmp(expansion->give_up, 1);
    expansion->used += size;
    return expansion->arena + expansion->used - size;
}

static void append(struct expansion *expansion, struct list *list, struct token token)
{
    struct token *copy = allocate(expansion, sizeof *copy);
    *copy = token;
    copy->next = NULL;
    *(list->last ? &list->last->next : &list->first) = copy;
    list->last = copy;
}

static size_t token_length(const char *at)
{
    if (strncmp(at, "##", 2) == 0 || strncmp(at, "...", 3) == 0)
        return *at == '#' ? 2 : 3;
    const char *quote = *at == '"' ? strchr(at + 1, '"') : NULL;
    size_t length = quote ? (size_t)(quote + 1 - at) : macros_word_length(at);
    // A number takes in dots and letters, so that no macro is found in "1.h".
    while (*at >= '0' && *at <= '9' && at[length] == '.')
        length += 1 + macros_word_length(at + length + 1);
    return length ? length : 1;
}

static struct token *tokenize(struct expansion *expansion, const char *text)
{
    struct list list = {0};
    for (const char *at; *(at = text + strspn(text, " \t")); text = at + list.last->length)
        append(expansion, &list, (struct token){at, token_length(at), at != text, 0, NULL});
    return list.first;
}

static bool spells(const struct token *token, const char *text, size_t length)
{
    return token && token->length == length && memcmp(token->start, text, length) == 0;
}

static bool is(const struct token *token, const char *text)
{
    return spells(token, text, strlen(text));
}

// The first macro of that name from `index` on, or the count of all.
static size_t find_macro(const struct macros *macros, size_t index, const char *name, size_t length)
{
    while (index < macros->count && (macros->list[index].name_length != length ||
                                     memcmp(macros->list[index].text, name, length) != 0))
        index++;
    return index;
}

// The macro that replaces the token, or NULL. Sets the bit of its choice.
static const struct macro *choose(struct expansion *expansion, const struct token *token,
                                  uint64_t *bit)
{
    const struct macros *macros = expansion->macros;
    size_t first = find_macro(macros, 0, token->start, token->length), index = 0;
    if (first == macros->count)
        return NULL;
    while (index < expansion->choice_count && expansion->choices[index].first != first)
        index++;
    if (index == MAX_CHOICES)
        longjmp(expansion->give_up, 1);
    if (index == expansion->choice_count)
        expansion->choices[expansion->choice_count++] = (struct choice){first, first};
    size_t chosen = expansion->choices[index].chosen;
    *bit = UINT64_C(1) << index;
    return chosen < macros->count && !(token->hidden & *bit) ? &macros->list[chosen] : NULL;
}

// Steps the latest choice that has a definition left. The later ones may not come up again.
static bool choose_anew(struct expansion *expansion)
{
    const struct macros *macros = expansion->macros;
    for (; expansion->choice_count; expansion->choice_count--) {
        struct choice *choice = &expansion->choices[expansion->choice_count - 1];
        if (choice->chosen < macros->count) {
            const struct macro *macro = &macros->list[choice->chosen];
            choice->chosen =
                find_macro(macros, choice->chosen + 1, macro->text, macro->name_length);
            return true;
        }
    }
    return false;
}

// Writes the tokens into the expansion's text, and returns its length.
static size_t spell(struct expansion *expansion, const struct token *tokens, const char *quote)
{
    char *end = stpcpy(expansion->text, quote);
    for (const struct token *token = tokens; token; token = token->next) {
        if ((size_t)(end - expansion->text) + token->length + 3 > sizeof expansion->text)
            longjmp(expansion->give_up, 1);
        if (token->is_spaced && token != tokens)
            *end++ = ' ';
        end = mempcpy(end, token->start, token->length);
    }
    return (size_t)(stpcpy(end, quote) - expansion->text);
}

static struct token *stringize(struct expansion *expansion, const struct token *tokens)
{
    size_t length = spell(expansion, tokens, "\"");
    struct list list = {0};
    append(expansion, &list,
           (struct token){.start = memcpy(allocate(expansion, length), expansion->text, length),
                          .length = length});
    return list.first;
}

static void paste(struct expansion *expansion, struct token *left, const struct token *right)
{
    char *text = allocate(expansion, left->length + right->length);
    memcpy(mempcpy(text, left->start, left->length), right->start, right->length);
    left->start = text;
    left->length += right->length;
}

struct parameter {
    struct token name;
    struct list argument;
    struct parameter *next;
};

// Pairs the tokens that follow two opening parentheses, and moves past the closing ones.
static struct parameter *bind(struct expansion *expansion, struct token **formal,
                              struct token **actual)
{
    struct parameter *parameters = NULL;
    for (bool is_open = true; is_open; *actual = (*actual)->next) {
        if (!*formal)
            longjmp(expansion->give_up, 1);
        struct parameter *parameter = allocate(expansion, sizeof *parameter);
        *parameter = (struct parameter){.next = parameters};
        parameters = parameter;
        bool takes_rest = false;
        for (; *formal && !is(*formal, ",") && !is(*formal, ")"); *formal = (*formal)->next) {
            takes_rest = is(*formal, "...");
            if (!parameter->name.length)
                parameter->name = takes_rest ? *tokenize(expansion, "__VA_ARGS__") : **formal;
        }
        if (is(*formal, ","))
            *formal = (*formal)->next;
        for (int depth = 0;
             *actual && (depth || !(is(*actual, ")") || (is(*actual, ",") && !takes_rest)));
             *actual = (*actual)->next) {
            depth += is(*actual, "(") - is(*actual, ")");
            append(expansion, &parameter->argument, **actual);
        }
        if (!*actual)
            longjmp(expansion->give_up, 1);
        is_open = is(*actual, ",");
    }
    while (*formal && !is(*formal, ")"))
        *formal = (*formal)->next;
    *formal = *formal ? (*formal)->next : NULL;
    return parameters;
}

static const struct parameter *find_parameter(const struct parameter *parameter,
                                              const struct token *token)
{
    while (parameter && !spells(token, parameter->name.start, parameter->name.length))
        parameter = parameter->next;
    return parameter;
}

static struct token *expand(struct expansion *expansion, struct token *tokens);

static struct list substitute(struct expansion *expansion, const struct token *body,
                              const struct parameter *parameters)
{
    struct list list = {0};
    bool pastes = false, has_left = false;
    for (; body; body = body->next) {
        if (is(body, "##")) {
            pastes = true;
            continue;
        }
        struct token alone = *body, *tokens = &alone;
        alone.next = NULL;
        const struct parameter *parameter;
        if (is(body, "#") && (parameter = find_parameter(parameters, body->next))) {
            tokens = stringize(expansion, parameter->argument.first);
            body = body->next;
        } else if ((parameter = find_parameter(parameters, body))) {
            tokens = parameter->argument.first;
            if (!pastes && !is(body->next, "##"))
                tokens = expand(expansion, tokens);
        }
        for (const struct token *token = tokens; token; token = token->next) {
            if (token == tokens && pastes && has_left) {
                paste(expansion, list.last, token);
                continue;
            }
            append(expansion, &list, *token);
            if (token == tokens)
                list.last->is_spaced = alone.is_spaced;
        }
        has_left = tokens || (pastes && has_left);
        pastes = false;
    }
    return list;
}

// Leaves `tokens` as they are.
static struct token *expand(struct expansion *expansion, struct token *tokens)
{
    if (++expansion->depth > MAX_DEPTH)
        longjmp(expansion->give_up, 1);
    struct list done = {0};
    while (tokens) {
        struct token name = *tokens;
        tokens = tokens->next;
        uint64_t bit = 0;
        const struct macro *macro = choose(expansion, &name, &bit);
        bool takes_arguments = macro && macro->text[macro->name_length] == '(';
        if (!macro || (takes_arguments && !is(tokens, "("))) {
            append(expansion, &done, name);
            continue;
        }
        struct token *body =
            tokenize(expansion, macro->text + macro->name_length + takes_arguments);
        const struct parameter *parameters = NULL;
        if (takes_arguments) {
            tokens = tokens->next;
            parameters = bind(expansion, &body, &tokens);
        }
        struct list replacement = substitute(expansion, body, parameters);
        for (struct token *token = replacement.first; token; token = token->next)
            token->hidden |= name.hidden | bit;
        if (replacement.first) {
            replacement.first->is_spaced = name.is_spaced;
            replacement.last->next = tokens;
            tokens = replacement.first;
        }
    }
    expansion->depth--;
    return done.first;
}

static bool try_expansion(struct expansion *expansion, const char *text)
{
    expansion->used = expansion->depth = 0;
    if (setjmp(expansion->give_up))
        return false;
    spell(expansion, expand(expansion, tokenize(expansion, text)), "");
    return true;
}

void macros_expand(const struct macros *macros, const char *text,
                   void (*visit)(const char *expansion, void *data), void *data)
{
    struct expansion *expansion = malloc(sizeof *expansion);
    if (!expansion)
        return;
    expansion->macros = macros;
    expansion->choice_count = 0;
    // An expansion that fails has mostly filled the arena, and counts by the work that it took.
    for (size_t spent = 0; spent < MAX_EXPANSIONS; spent += 1 + expansion->used / 4096) {
        if (try_expansion(expansion, text))
            visit(expansion->text, data);
        if (!choose_anew(expansion))
            break;
    }
    free(expansion);
}
