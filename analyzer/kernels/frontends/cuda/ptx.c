// Finds the functions, files and sections in a module's PTX, in one pass.
#include "analyzer/kernels/frontends/cuda/ptx.h"

#include "analyzer/kernels/limits.h"

static bool is_word(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || c == '%' || c == '.';
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        if (g_ascii_isspace(*at)) {
            at++;
        } else if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n");
        } else if (at[0] == '/' && at[1] == '*') {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else {
            return at;
        }
    }
}

LdcToken ldc_ptx_next_token(const char **text)
{
    const char *start = skip_blanks(*text), *end = start;
    if (is_word(*start)) {
        while (is_word(*end) || (end[0] == ':' && end[1] == ':'))
            end += *end == ':' ? 2 : 1;
    } else if (*start == '"') {
        end += 1 + strcspn(start + 1, "\"\n");
        end += *end == '"';
    } else {
        end += *start != '\0';
    }
    *text = end;
    return (LdcToken){start, (size_t)(end - start)};
}

static bool token_is(LdcToken token, const char *text)
{
    return token.length == strlen(text) && memcmp(token.start, text, token.length) == 0;
}

// Stops after the opening brace of a definition, or after a mere declaration.
static bool add_function(GHashTable *table, const char *start, const char **at)
{
    LdcToken name = {0}, token;
    int depth = 0;
    while ((token = ldc_ptx_next_token(at)).length && *token.start != '{' && *token.start != ';') {
        depth += (*token.start == '(') - (*token.start == ')');
        if (!name.length && depth == 0 && is_word(*token.start) && *token.start != '.')
            name = token;
    }
    if (*token.start == '{' && name.length)
        g_hash_table_insert(table, g_strndup(name.start, name.length), (char *)start);
    return *token.start == '{';
}

// `start` is the first token of the declaration.
static void add_variable(GHashTable *table, const char *start, const char **at)
{
    LdcToken token;
    while ((token = ldc_ptx_next_token(at)).length &&
           (*token.start == '.' || g_ascii_isdigit(*token.start)))
        continue;
    if (token.length && is_word(*token.start))
        g_hash_table_insert(table, g_strndup(token.start, token.length), (char *)start);
}

static void add_file(LdcPtxModule *module, const char **at)
{
    uint64_t number = g_ascii_strtoull(ldc_ptx_next_token(at).start, NULL, 10);
    LdcToken path = ldc_ptx_next_token(at);
    if (number == 0 || number >= LDC_LIMIT_DEBUG_FILES || path.length < 2 || *path.start != '"')
        return;
    if (number >= module->files->len)
        g_ptr_array_set_size(module->files, (int)number + 1);
    if (!module->files->pdata[number])
        module->files->pdata[number] = g_utf8_make_valid(path.start + 1, (gssize)path.length - 2);
}

LdcPtxModule *ldc_ptx_module_new(char *text)
{
    LdcPtxModule *module = g_new0(LdcPtxModule, 1);
    module->text = text;
    module->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    module->functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    module->variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    module->files = g_ptr_array_new_with_free_func(g_free);
    const char *at = text;
    int depth = 0;
    for (LdcToken token, previous = {0}; (token = ldc_ptx_next_token(&at)).length;
         previous = token) {
        depth += (*token.start == '{') - (*token.start == '}');
        if (*token.start != '.' || depth != 0)
            continue;
        if (token_is(token, ".entry"))
            depth += add_function(module->entries, token.start, &at);
        else if (token_is(token, ".func"))
            depth += add_function(module->functions, token.start, &at);
        else if (token_is(token, ".shared"))
            add_variable(module->functions,
                         token_is(previous, ".extern") ? previous.start : token.start, &at);
        else if (token_is(token, ".global") || token_is(token, ".const"))
            add_variable(module->variables, token.start, &at);
        else if (token_is(token, ".file"))
            add_file(module, &at);
        else if (token_is(token, ".debug_info"))
            module->debug_info = at;
        else if (token_is(token, ".debug_abbrev"))
            module->debug_abbreviations = at;
    }
    return module;
}

void ldc_ptx_module_free(LdcPtxModule *module)
{
    if (!module)
        return;
    g_hash_table_unref(module->entries);
    g_hash_table_unref(module->functions);
    g_hash_table_unref(module->variables);
    g_ptr_array_unref(module->files);
    g_free(module->text);
    g_free(module);
}

// The tokens are parted by single spaces. Strings mean nothing to the analysis.
static char *cut_function(const LdcPtxModule *module, const char *at, GHashTable *seen,
                          GQueue *open, GHashTable *variables, int *room)
{
    GString *tokens = g_string_new(NULL);
    int depth = 0;
    for (LdcToken token; (token = ldc_ptx_next_token(&at)).length && --*room >= 0;) {
        if (tokens->len)
            g_string_append_c(tokens, ' ');
        if (*token.start == '"' || !g_ascii_isgraph(*token.start))
            token = (LdcToken){"?", 1};
        g_string_append_len(tokens, token.start, (gssize)token.length);
        void *name;
        if (g_hash_table_lookup_extended(module->functions,
                                         tokens->str + tokens->len - token.length, &name, NULL) &&
            g_hash_table_add(seen, name))
            g_queue_push_tail(open, name);
        if (g_hash_table_lookup_extended(module->variables,
                                         tokens->str + tokens->len - token.length, &name, NULL))
            g_hash_table_add(variables, name);
        depth += (*token.start == '{') - (*token.start == '}');
        if ((*token.start == '}' || *token.start == ';') && depth == 0)
            break;
    }
    return g_string_free(tokens, false);
}

const char *ldc_ptx_module_cut(const LdcPtxModule *module, const char *symbol, json_object *list,
                               GHashTable *variables)
{
    const char *start = g_hash_table_lookup(module->entries, symbol);
    if (!start)
        return "its module's PTX does not define it";
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GQueue) open = g_queue_new();
    int room = LDC_LIMIT_PTX_TOKENS;
    while (start && room >= 0) {
        g_autofree char *tokens = cut_function(module, start, seen, open, variables, &room);
        json_object *function = ldc_json_append_object(list);
        ldc_json_set_string(function, "name", symbol);
        ldc_json_set_string(function, "tokens", tokens);
        symbol = g_queue_pop_head(open);
        start = symbol ? g_hash_table_lookup(module->functions, symbol) : NULL;
    }
    return room < 0 ? "it is too large to analyze; split it" : NULL;
}

static void read_sizes(const char **at, uint64_t sizes[3])
{
    enum { LARGEST = 1 << 16 };
    for (size_t i = 0; i < 3; i++) {
        uint64_t size = g_ascii_strtoull(ldc_ptx_next_token(at).start, NULL, 0);
        sizes[i] = MIN(size, LARGEST);
        if (*skip_blanks(*at) != ',')
            return;
        ldc_ptx_next_token(at);
    }
}

void ldc_ptx_module_read_shape(const LdcPtxModule *module, const char *symbol, uint64_t block[3],
                               uint64_t cluster[3])
{
    const char *at = g_hash_table_lookup(module->entries, symbol);
    bool counts_clusters = false;
    for (LdcToken token; at && (token = ldc_ptx_next_token(&at)).length && *token.start != '{';) {
        counts_clusters |= token_is(token, ".blocksareclusters");
        if (token_is(token, ".reqntid"))
            read_sizes(&at, block);
        else if (token_is(token, ".reqnctapercluster"))
            read_sizes(&at, cluster);
    }
    if (!counts_clusters)
        memset(cluster, 0, 3 * sizeof *cluster);
}

bool ldc_ptx_module_read_parameters(const LdcPtxModule *module, const char *symbol, GArray *sizes,
                                    GArray *locals)
{
    const char *at = g_hash_table_lookup(module->entries, symbol);
    uint64_t *size = NULL;
    for (LdcToken token;
         at && (token = ldc_ptx_next_token(&at)).length && !strchr("){", *token.start);) {
        if (token_is(token, ".param") && sizes->len < LDC_LIMIT_PARAMETERS) {
            LdcToken type = ldc_ptx_next_token(&at);
            if (token_is(type, ".align") && ldc_ptx_next_token(&at).length)
                type = ldc_ptx_next_token(&at);
            uint64_t bytes = type.length > 2 ? g_ascii_strtoull(type.start + 2, NULL, 10) / 8 : 0;
            if (!bytes || bytes > sizeof(uint64_t))
                return false;
            g_array_append_val(sizes, bytes);
            size = &g_array_index(sizes, uint64_t, sizes->len - 1);
        } else if (size && *token.start == '[') {
            *size = MIN(*size * (uint16_t)g_ascii_strtoull(at, NULL, 10), UINT16_MAX);
        } else if (size && token_is(token, ".shared")) {
            g_array_append_vals(locals, &(guint){sizes->len - 1}, 1);
        }
    }
    return at;
}
